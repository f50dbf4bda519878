"""Share the model between requests, so that a small one never waits for a large one.

Requests of about one size share a lane, which is a thread with a queue. A lane works in slices:
small requests are joined into one, and a large request is cut into many and takes turns.
"""

import asyncio
import heapq
import logging
import time
from bisect import bisect_left
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from unbarb.server.errors import RequestError, safe_description

logger = logging.getLogger(__name__)

In = TypeVar("In")
Out = TypeVar("Out")

Work = Callable[[Sequence[In]], Sequence[Out]]
"""Gives one answer for each item, in order."""

# Sizes are in characters or bytes, whichever the caller has at hand.
TINY, SMALL, MEDIUM = 600, 3_000, 32_000
_SLICE_SIZES = (2_000, 6_000, 16_000, 32_000)
_MOST_GROWTH = 8
"""A piece waits for its whole slice, so that is at most this many times its size."""
_CHARACTERS_A_SECOND = 100
"""A piece gives way to shorter ones that come up to a second later for each so many characters."""


def size_class(size: int) -> int:
    """From 0 for a tiny request to 3 for a large one."""
    return bisect_left((TINY, SMALL, MEDIUM), size)


async def off_the_loop(size: int, function: Callable[..., Out], *arguments: Any) -> Out:
    """Call a function whose time grows with `size`. For a small one, a thread costs more."""
    return function(*arguments) if size <= SMALL else await asyncio.to_thread(function, *arguments)


class Scheduler:
    """Runs all the work that needs the model."""

    def __init__(self) -> None:
        self._lanes = [_Lane(size) for size in _SLICE_SIZES]

    async def run(
        self, work: Work[In, Out], items: Sequence[In], sizes: Sequence[int]
    ) -> AsyncIterator[list[Out | RequestError]]:
        """The answers in order, a slice at a time. An item that fails gets a RequestError."""
        lane = self._lanes[size_class(sum(sizes))]
        for start, end in _slices(sizes, lane.slice_size):
            yield await lane.submit(work, items[start:end], sum(sizes[start:end]))

    def give_up(self) -> None:
        """Answer all that is unfinished, and all that comes later, with a 503."""
        for lane in self._lanes:
            lane.give_up()


@dataclass(order=True)
class _Piece:
    due: float
    work: Work[Any, Any] = field(compare=False)
    items: Sequence[Any] = field(compare=False)
    size: int = field(compare=False)
    answers: asyncio.Future[list[Any]] = field(compare=False)

    def finish(self, answers: list[Any]) -> None:
        if not self.answers.done():
            self.answers.set_result(answers)

    def refuse(self) -> None:
        self.finish([RequestError(503, "The server is stopping. Try again.")] * len(self.items))


class _Lane:
    """Whatever arrives during one slice makes up the next, so a lone request never waits."""

    def __init__(self, slice_size: int) -> None:
        self.slice_size = slice_size
        self._thread = ThreadPoolExecutor(1, "unbarb-lane")
        self._waiting: list[_Piece] = []
        self._running: list[_Piece] = []
        self._draining: asyncio.Task[None] | None = None
        self._given_up = False

    def submit(
        self, work: Work[Any, Any], items: Sequence[Any], size: int
    ) -> asyncio.Future[list[Any]]:
        due = time.monotonic() + size / _CHARACTERS_A_SECOND
        piece = _Piece(due, work, items, size, asyncio.get_running_loop().create_future())
        if self._given_up:
            piece.refuse()
        else:
            heapq.heappush(self._waiting, piece)
            self._draining = self._draining or asyncio.create_task(self._drain())
        return piece.answers

    def give_up(self) -> None:
        self._given_up = True
        for piece in self._running + self._waiting:
            piece.refuse()
        self._waiting = []

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            self._running = pieces = self._next_slice()
            items = [item for piece in pieces for item in piece.items]
            answers = iter(await loop.run_in_executor(self._thread, _answer, pieces[0].work, items))
            for piece in pieces:
                piece.finish(list(islice(answers, len(piece.items))))
        self._draining, self._running = None, []

    def _next_slice(self) -> list[_Piece]:
        waiting = self._waiting
        pieces = [heapq.heappop(waiting)]
        room = min(self.slice_size, _MOST_GROWTH * pieces[0].size) - pieces[0].size
        while waiting and waiting[0].work == pieces[0].work and waiting[0].size <= room:
            room -= waiting[0].size
            pieces.append(heapq.heappop(waiting))
        return pieces


def _answer(work: Work[In, Out], items: Sequence[In]) -> Sequence[Out | RequestError]:
    try:
        return work(items)
    except Exception as error:
        if len(items) == 1:
            logger.error("a request failed: %s", safe_description(error))
            return [RequestError(500, "The server failed on this text. Its log says why.")]
    # One request's text must not fail the others.
    return [answer for item in items for answer in _answer(work, [item])]


def _slices(sizes: Sequence[int], most: int) -> Iterator[tuple[int, int]]:
    """The [start, end) of runs whose sizes add up to `most` or less, or that hold one item."""
    start = total = 0
    for end, size in enumerate(sizes):
        if end > start and total + size > most:
            yield start, end
            start, total = end, 0
        total += size
    if sizes:
        yield start, len(sizes)
