"""Open the socket, load the pipeline, and run the server."""

import logging
import socket
from contextlib import ExitStack, closing

from unbarb.moderator import as_posts
from unbarb.pipeline.assembly import Pipeline
from unbarb.server.options import ServeOptions
from unbarb.sinks.group import open_service_sinks
from unbarb_shared.errors import ConfigError, extra
from unbarb_shared.worker.failures import ORDINARY_TEXT

logger = logging.getLogger(__name__)

_WARM_UP = (ORDINARY_TEXT, "This is a shit idea, you clown.", "Qué mierda de idea, payaso.")
"""They load both cascades and the rules. Loading one later would hold up every request."""


def serve(inputs: list[str], options: ServeOptions) -> None:
    """Run until a signal."""
    with extra("serve"):
        from unbarb.server.app import create_app
        from unbarb.server.guard import is_loopback
        from unbarb.server.live.following import following
        from unbarb.server.running import Server
        from unbarb.server.scheduler import Scheduler
        from unbarb.sinks.decisions import DecisionCarrier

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
    with closing(listener), ExitStack() as resources:
        if sinks := open_service_sinks(options, [*inputs, str(options.policy)]):
            resources.callback(sinks.close)
            if sinks.review and sinks.keys:
                resources.enter_context(DecisionCarrier(sinks, options).in_background())
        pipeline = Pipeline.from_options(options)
        pipeline.moderate(as_posts(_WARM_UP))
        with following(inputs, pipeline, options, sinks) as feed:
            scheduler = Scheduler()
            app = create_app(pipeline, options, scheduler, feed, sinks)
            server = Server(app, feed.end_streams if feed else lambda: None, scheduler.give_up)
            shown = f"[{host}]" if ":" in host else host
            logger.info("Listening on http://%s:%d", shown, listener.getsockname()[1])
            server.run([listener])
