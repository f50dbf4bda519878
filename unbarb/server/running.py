"""Run the application under uvicorn, and stop without failing a request."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Callable
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from unbarb.server.connections import KEEP_ALIVE_SECONDS, Connection, most_connections

GRACE_SECONDS = 25
"""For requests in progress. Kubernetes kills a pod after 30."""
_SWITCH_SECONDS = 0.0002


class Server(uvicorn.Server):
    """At a signal it calls `end_streams`, and `give_up` if requests outlast the grace period."""

    def __init__(
        self, app: ASGIApp, end_streams: Callable[[], None], give_up: Callable[[], None]
    ) -> None:
        config = uvicorn.Config(
            app,
            http=Connection,
            ws="none",
            lifespan="off",
            access_log=False,  # Perspective's clients put their key in the address
            log_level="error",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
        )
        super().__init__(config)
        self._end_streams = end_streams
        self._give_up = give_up

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        """Serve until a signal."""
        most_connections()
        gc.freeze()  # keeps the collector off the rules and word lists, which is a latency spike
        # A small request takes the interpreter from busy threads dozens of times, at 5 ms each.
        sys.setswitchinterval(_SWITCH_SECONDS)
        super().run(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second signal ends the process at once."""
        for either in (signal.SIGINT, signal.SIGTERM):
            signal.signal(either, signal.SIG_DFL)
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Uvicorn's own time limit would cancel the requests, and answer them with a 500."""
        loop = asyncio.get_running_loop()
        self._end_streams()
        loop.call_later(GRACE_SECONDS, self._give_up)
        loop.call_later(GRACE_SECONDS + 2, self._drop_connections)
        await super().shutdown(sockets)

    def _drop_connections(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()
