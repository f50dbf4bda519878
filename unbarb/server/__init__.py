"""`unbarb serve`: Perspective's protocol, the native API and the live page."""

import gc
import logging
import socket
from contextlib import closing

from unbarb.moderator import Moderator
from unbarb_shared.errors import ConfigError, require
from unbarb_shared.settings import Settings

logger = logging.getLogger(__name__)


def serve(inputs: list[str], settings: Settings) -> None:
    """Run until a signal."""
    require("fastapi", "serve")
    uvicorn = require("uvicorn", "serve")
    from unbarb.server.app import create_app
    from unbarb.server.guard import is_loopback
    from unbarb.server.live import follow

    host = settings.host
    if not (is_loopback(host) or settings.api_keys or settings.no_auth):
        raise ConfigError(
            f"other machines can reach {host}: set UNBARB_API_KEYS, or pass --no-auth"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise ConfigError(
            f"cannot listen on {host}, port {settings.port}: {error.strerror}"
        ) from None
    with closing(listener):
        moderator = Moderator.from_settings(settings)
        moderator.moderate(["What a damn fine day."])  # loads the rules before the first request
        app = create_app(moderator, settings, follow(inputs, moderator, settings))
        # No access log: Perspective's clients put their key in the address.
        config = uvicorn.Config(
            app, access_log=False, log_level="warning", ws="none", timeout_graceful_shutdown=2
        )
        gc.freeze()  # keeps the collector off the rules and word lists, which is a latency spike
        shown = f"[{host}]" if ":" in host else host
        logger.info("Listening on http://%s:%d", shown, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])
