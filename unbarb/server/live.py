"""The stream of results behind the live page."""

import asyncio
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from pydantic_core import to_json

from unbarb.pipeline.assembly import Pipeline
from unbarb.server.options import FeedOptions
from unbarb_extractor.stage import Extractor
from unbarb_shared.errors import ConfigError, UnbarbError
from unbarb_shared.records import Result
from unbarb_shared.transports.local import IteratorInbox
from unbarb_shared.worker.loop import Worker

logger = logging.getLogger(__name__)

_RESULTS_KEPT = 200
_SECONDS_KEPT = 120
_TICK_SECONDS = 0.5
_BATCH_SIZE = 256


class LiveFeed:
    """A sink that remembers the latest results and counts all of them, second by second."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[tuple[str, str], tuple[int, Result]] = {}
        self._seconds: deque[tuple[int, Counter[str]]] = deque(maxlen=_SECONDS_KEPT)
        self._totals: Counter[str] = Counter()
        self._count = 0
        self.status = "live"

    def deliver(self, results: Sequence[Result]) -> None:
        """An edit replaces its post, and a deletion removes it."""
        now = int(time.time())
        with self._lock:
            if results and (not self._seconds or self._seconds[-1][0] != now):
                self._seconds.append((now, Counter()))
            for result in results:
                self._latest.pop((result.source, result.id), None)
                if result.op == "post":
                    self._add(result)

    def close(self) -> None:
        """The results stay, for the page to show."""

    async def events(self) -> AsyncIterator[bytes]:
        """Server-sent events. A slow reader misses results rather than piling them up."""
        seen = 0
        while True:
            event, seen = self._since(seen)
            yield b"data: " + to_json(event) + b"\n\n"
            await asyncio.sleep(_TICK_SECONDS)

    def _add(self, result: Result) -> None:
        self._count += 1
        self._latest[result.source, result.id] = self._count, result
        if len(self._latest) > _RESULTS_KEPT:
            del self._latest[next(iter(self._latest))]
        for counts in (self._totals, self._seconds[-1][1]):
            counts.update(("posts", result.action.value, *result.labels))

    def _since(self, seen: int) -> tuple[dict[str, Any], int]:
        with self._lock:
            latest = list(self._latest.values())
            seconds = {second: dict(counts) for second, counts in self._seconds}
            event = {"status": self.status, "totals": dict(self._totals), "seconds": seconds}
            count = self._count
        fresh = [
            {"number": number, **result.model_dump(exclude={"meta"})}
            for number, result in latest
            if number > seen
        ]
        kept = [number for number, _ in latest]
        return event | {"now": int(time.time()), "results": fresh, "kept": kept}, count


def follow(inputs: list[str], pipeline: Pipeline, options: FeedOptions) -> LiveFeed | None:
    """Start filling a feed from the sink or from the inputs, if either was given."""
    feed = LiveFeed()
    if inputs and options.kafka:
        raise ConfigError("the live page follows either INPUT or --kafka, not both")
    if inputs:
        inbox = IteratorInbox(*Extractor(inputs, options).streams({}))
        small_batches = options.model_copy(update={"batch_size": _BATCH_SIZE})
        _in_background(feed, Worker(inbox, pipeline.both_stages, feed, small_batches).run)
    elif options.kafka:
        from unbarb_shared.transports.kafka.cluster import connect
        from unbarb_shared.transports.kafka.inspection import results

        sink = results(connect(options, create_topics=True), follow=True, last=_RESULTS_KEPT)

        def copy() -> None:
            for result in sink:
                feed.deliver([result])

        _in_background(feed, copy)
    else:
        return None
    return feed


def _in_background(feed: LiveFeed, fill: Callable[[], object]) -> None:
    def run() -> None:
        try:
            fill()
            feed.status = "ended"
        except Exception as error:
            feed.status = "failed"
            problem = error if isinstance(error, UnbarbError) else type(error).__name__
            logger.error("the live feed stopped: %s", problem)

    threading.Thread(target=run, daemon=True).start()
