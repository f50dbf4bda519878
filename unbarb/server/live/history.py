"""Counts over time, for the charts."""

from collections import Counter, defaultdict
from typing import Any

_COLUMNS = 60
_RATE_SECONDS = 5


class History:
    """The last minute in which posts came, second by second, and the whole run in wider steps."""

    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self._seconds: dict[int, Counter[str]] = defaultdict(Counter)
        self._run: dict[int, Counter[str]] = defaultdict(Counter)
        self._first: int | None = None
        self._step = 1

    def add(self, now: int, counts: Counter[str]) -> None:
        """`now` is in seconds, on a clock that never goes back."""
        self._first = now if self._first is None else self._first
        self.totals.update(counts)
        self._seconds[now].update(counts)
        while (oldest := next(iter(self._seconds))) < now - _COLUMNS:
            del self._seconds[oldest]
        while now - self._first >= _COLUMNS * self._step:
            self._widen()
        self._run[(now - self._first) // self._step].update(counts)

    def rate(self, now: int) -> float:
        """Posts a second, lately."""
        lately = (self._seconds.get(second) for second in range(now - _RATE_SECONDS, now))
        return sum(counts["posts"] for counts in lately if counts) / _RATE_SECONDS

    def last_minute(self, now: int) -> dict[str, Any]:
        """While no post comes, the chart stands still."""
        last = max(self._seconds, default=now)
        end = min(last + 1, now)  # the present second is not complete
        columns = [dict(self._seconds.get(second, {})) for second in range(end - _COLUMNS, end)]
        return {"step": 1, "columns": columns, "seconds_ago": now - end}

    def whole_run(self) -> dict[str, Any]:
        """Each column counts `step` seconds."""
        places = range(max(self._run, default=-1) + 1)
        return {"step": self._step, "columns": [dict(self._run.get(n, {})) for n in places]}

    def _widen(self) -> None:
        narrow, self._run = self._run, defaultdict(Counter)
        self._step *= 2
        for place, counts in narrow.items():
            self._run[place // 2].update(counts)
