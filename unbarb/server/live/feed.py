"""A sink that remembers results for the live page, and counts them."""

import asyncio
import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Literal, NamedTuple

from unbarb.review.case import BLUESKY_ACCOUNT
from unbarb.server.live.history import History
from unbarb.server.live.shelves import Entry, Key, Shelves
from unbarb_shared.records import Result

_REMOVALS_KEPT = 5000


class Changes(NamedTuple):
    """What a reader has missed. With `reset`, it must forget all that it had."""

    reset: bool
    removed: list[Key]
    newest_first: list[Entry]
    position: int


class LiveFeed:
    """Any thread may deliver or read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shelves = Shelves()
        self._history = History()
        self._removals: deque[tuple[int, Key]] = deque(maxlen=_REMOVALS_KEPT)
        self._position = 0
        self._status: Literal["live", "ended", "failed"] = "live"
        self._problem: str | None = None
        self.streams_ended = asyncio.Event()

    def deliver(self, results: Sequence[Result]) -> None:
        """An edit replaces its post, and a deletion removes it."""
        counts: Counter[str] = Counter()
        with self._lock:
            for result in results:
                self._position += 1
                key = result.source, result.id
                # A page may still show a post that has left the shelves.
                if self._shelves.remove(key) or result.op == "delete":
                    self._removals.append((self._position, key))
                if result.op == "delete" and BLUESKY_ACCOUNT.fullmatch(result.id):
                    # A rare kind's shelf goes further back than a source remembers.
                    for post in self._shelves.under(key):
                        self._shelves.remove(post)
                        self._removals.append((self._position, post))
                if result.op == "post":
                    entry = Entry.of(result, self._position)
                    self._shelves.add(key, entry)
                    counts.update(["posts", *(f"{group}:{name}" for group, name in entry.kinds)])
            if counts:
                self._history.add(_now(), counts)

    def close(self) -> None:
        """The results stay, for the page to show."""

    def finish(self, problem: str | None = None) -> None:
        """No more results will come."""
        with self._lock:
            self._status, self._problem = "failed" if problem else "ended", problem

    @property
    def has_failed(self) -> bool:
        """Whether a problem ended it."""
        return self._status == "failed"

    def end_streams(self) -> None:
        """The server is stopping."""
        self.streams_ended.set()

    def changes(self, position: int | None) -> Changes:
        """Since the position of the reader's last changes, or from the start."""
        with self._lock:
            removals = list(takewhile(lambda r: r[0] > (position or 0), reversed(self._removals)))
            reset = position is None or len(removals) == _REMOVALS_KEPT
            seen = 0 if reset else position or 0
            entries = takewhile(lambda entry: entry.number > seen, self._shelves.newest_first())
            removed = [] if reset else [key for _, key in removals]
            return Changes(reset, removed, list(entries), self._position)

    def figures(self) -> dict[str, Any]:
        """The state of the feed, its counts, and what the charts show."""
        with self._lock:
            history, now = self._history, _now()
            is_live = self._status == "live"
            return {
                "status": self._status,
                "problem": self._problem,
                "totals": dict(history.totals),
                "rate": history.rate(now) if is_live else 0,
                "chart": history.last_minute(now) if is_live else history.whole_run(),
            }


def _now() -> int:
    return int(time.monotonic())
