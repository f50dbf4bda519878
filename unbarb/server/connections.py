"""Close the connections that do nothing. Uvicorn only closes those that have had an answer."""

import asyncio
import sys
from functools import cache
from typing import ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

KEEP_ALIVE_SECONDS = 75
"""Longer than the minute for which Discourse, and most proxies, reuse a connection."""
_REQUEST_SECONDS = 15
_MAX_HEAD_BYTES = 65_536
_MAX_OPEN_FILES = 8192
_HTTP2_OFFER = b"\r\nUpgrade: h2c\r\n"
"""Java's client sends this over plain HTTP, and httptools would then drop the request's body."""


@cache
def most_connections() -> int:
    """Raises the limit on open files as far as is useful, and leaves a part of it spare."""
    if sys.platform == "win32":
        return 384  # its select() takes 512 sockets
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = _MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_OPEN_FILES)
    if 0 <= soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return files * 3 // 4


class Connection(HttpToolsProtocol):
    """Whenever the next move is the client's, it has a deadline.

    When there are too many connections, the one that has kept us waiting longest makes room.
    """

    # Both are in order of age. A slow client goes before one that is between requests.
    _slow: ClassVar[dict["Connection", asyncio.TimerHandle]] = {}
    _resting: ClassVar[dict["Connection", asyncio.TimerHandle]] = {}

    _head_bytes: int | None = 0
    """None once the head of the request is complete."""
    _in_body = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > most_connections():
            # The newest of the slow ones have had no time to speak yet.
            crowd = self._slow if len(self._slow) * 8 > len(self._resting) else self._resting
            next(iter(crowd), self)._drop()
        self._wait(self._slow, _REQUEST_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self._in_body and _HTTP2_OFFER in data.partition(b"\r\n\r\n")[0] + b"\r\n":
            data = data.replace(_HTTP2_OFFER, b"\r\n", 1)
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > _MAX_HEAD_BYTES and not self.transport.is_closing():
                self.send_400_response("The request's head is too large.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = 0
        if self in self._resting:
            self._wait(self._slow, _REQUEST_SECONDS)

    def on_headers_complete(self) -> None:
        self._head_bytes, self._in_body = None, True
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._in_body = False
        if not self.cycle.response_complete:
            self._stop_waiting()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete:  # or else a pipelined request has just started
            self._wait(self._resting, KEEP_ALIVE_SECONDS)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._wait(self._slow, KEEP_ALIVE_SECONDS)

    def resume_writing(self) -> None:
        super().resume_writing()
        if not self.cycle.response_complete:
            self._stop_waiting()

    def _wait(self, among: dict["Connection", asyncio.TimerHandle], seconds: float) -> None:
        self._stop_waiting()
        if self in self.connections:
            among[self] = self.loop.call_later(seconds, self._drop)

    def _stop_waiting(self) -> None:
        if timer := self._slow.pop(self, None) or self._resting.pop(self, None):
            timer.cancel()

    def _drop(self) -> None:
        self._stop_waiting()
        self.connections.discard(self)
        self.transport.abort()  # close() would wait for a client that does not read
