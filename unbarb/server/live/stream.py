"""`/v1/stream`: the feed as server-sent events."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property

from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from unbarb.server.endpoints import Endpoint
from unbarb.server.errors import RequestError
from unbarb.server.keys import Keys
from unbarb.server.live.feed import LiveFeed
from unbarb.server.live.shelves import Entry, Kind

MAX_STREAMS = 100
_RESULTS_AN_EVENT = 200
_BYTES_AN_EVENT = 1_000_000
_TICK_SECONDS = 0.5
_EVENTS = "text/event-stream"
_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
_GROUPS = ("action", "label", "review")
_NO_FEED = "Start the server with an INPUT or --kafka to have a stream."
_NO_MODERATOR = "The key is no moderator's, or the site is not allowed."
_TOO_MANY = f"The server already has {MAX_STREAMS} streams open."


class Filter(BaseModel):
    """A result must have one value from each list that is not empty."""

    action: list[str] = []
    label: list[str] = []
    review: list[str] = []
    search: str = Field("", description="Part of the original, the output, source or community.")

    def matching(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Those that pass, in the same order."""
        search = self.search.strip().casefold()
        for entry in entries:
            if search in entry.words and all(entry.kinds & kinds for kinds in self._wanted):
                yield entry

    @cached_property
    def _wanted(self) -> list[set[Kind]]:
        chosen = ({(group, name) for name in getattr(self, group)} for group in _GROUPS)
        return [kinds for kinds in chosen if kinds]


class _Stream(StreamingResponse):
    """It is among the `open` ones until it ends, however that happens."""

    def __init__(self, events: AsyncIterator[bytes], open: set[Response]) -> None:
        super().__init__(events, headers=_HEADERS, media_type=_EVENTS)
        self._open = open
        open.add(self)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._open.discard(self)


class LiveApi:
    """Streams have their own limit and their own thread, so they cannot starve the API."""

    def __init__(self, feed: LiveFeed | None, keys: Keys) -> None:
        self._feed = feed
        self._keys = keys
        self._open: set[Response] = set()
        self._thread = ThreadPoolExecutor(1, "unbarb-stream")
        refusals = {403: _NO_MODERATOR, 404: _NO_FEED, 429: _TOO_MANY}
        self.endpoints = [
            Endpoint("GET", "/v1/stream", self._stream, _EVENTS, query=Filter, refusals=refusals)
        ]

    async def _stream(self, request: Request) -> Response:
        """The live page's server-sent events: the latest results that match, and the counts."""
        self._keys.check_viewer(request.scope["query_string"].decode("latin-1"), request.headers)
        if self._feed is None:
            raise RequestError(404, _NO_FEED)
        if len(self._open) >= MAX_STREAMS:
            raise RequestError(429, _TOO_MANY)
        query = request.query_params
        lists = {group: query.getlist(group) for group in _GROUPS}
        events = self._events(self._feed, Filter(**lists, search=query.get("search", "")))
        return _Stream(events, self._open)

    async def _events(self, feed: LiveFeed, wanted: Filter) -> AsyncIterator[bytes]:
        loop, position = asyncio.get_running_loop(), None
        while not feed.streams_ended.is_set():
            event, position = await loop.run_in_executor(
                self._thread, _event, feed, wanted, position
            )
            yield event
            with suppress(TimeoutError):
                await asyncio.wait_for(feed.streams_ended.wait(), _TICK_SECONDS)


def _event(feed: LiveFeed, wanted: Filter, position: int | None) -> tuple[bytes, int]:
    """A slow reader misses results rather than piling them up. It never misses a deletion."""
    changes = feed.changes(position)
    results: list[bytes] = []
    room = _BYTES_AN_EVENT
    for entry in wanted.matching(changes.newest_first):
        results.append(entry.json)
        room -= len(entry.json)
        if len(results) == _RESULTS_AN_EVENT or room <= 0:
            break
    fields = to_json(feed.figures() | {"reset": changes.reset, "removed": changes.removed})
    event = b'data: %b,"results":[%b]}\n\n' % (fields[:-1], b",".join(reversed(results)))
    return event, changes.position
