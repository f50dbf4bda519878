"""Open the socket, load the pipeline, and run the server."""

import gc
import logging
import socket
from contextlib import closing

from unbarb.moderator import as_posts
from unbarb.pipeline.assembly import Pipeline
from unbarb.server.options import ServeOptions
from unbarb_shared.errors import ConfigError, require
from unbarb_shared.worker.failures import ORDINARY_TEXT

logger = logging.getLogger(__name__)


def serve(inputs: list[str], options: ServeOptions) -> None:
    """Run until a signal."""
    require("fastapi", "serve")
    uvicorn = require("uvicorn", "serve")
    from unbarb.server.app import create_app
    from unbarb.server.guard import is_loopback
    from unbarb.server.live import follow

    host = options.host
    if not (is_loopback(host) or options.api_keys or options.no_auth):
        raise ConfigError(
            f"other machines can reach {host}: set UNBARB_API_KEYS, or pass --no-auth"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, options.port), family=family, backlog=2048)
    except OSError as error:
        raise ConfigError(
            f"cannot listen on {host}, port {options.port}: {error.strerror}"
        ) from None
    with closing(listener):
        pipeline = Pipeline.from_options(options)
        pipeline.moderate(as_posts([ORDINARY_TEXT]))  # loads the rules before the first request
        app = create_app(pipeline, options, follow(inputs, pipeline, options))
        # No access log: Perspective's clients put their key in the address.
        config = uvicorn.Config(
            app, access_log=False, log_level="warning", ws="none", timeout_graceful_shutdown=2
        )
        gc.freeze()  # keeps the collector off the rules and word lists, which is a latency spike
        shown = f"[{host}]" if ":" in host else host
        logger.info("Listening on http://%s:%d", shown, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])
