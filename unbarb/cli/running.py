"""Run a worker in the foreground: progress, signals and the closing summary."""

import logging
import signal
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from types import FrameType
from typing import TYPE_CHECKING, Any

from unbarb_shared.records import Action
from unbarb_shared.worker.loop import Tally, Worker

if TYPE_CHECKING:
    from unbarb.pipeline.service import Service

logger = logging.getLogger(__name__)

_LOG_EVERY_SECONDS = 10.0
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_CLEAR_LINE = "\r\x1b[K"


class Reporter:
    """One line that rewrites itself on a terminal; elsewhere, a log line now and then."""

    def __init__(self, tally: Tally, progress: Callable[[], float | None], live: bool) -> None:
        self._tally = tally
        self._progress = progress
        self._live = live
        self._started = self._last = time.monotonic()
        self._origin: tuple[float, float] | None = None

    def update(self) -> None:
        """Report after a batch, if it is time to."""
        now, share = time.monotonic(), self._progress()
        # Time left goes by the pace since the first batch: a resumed run starts part-way in.
        self._origin = since, start = self._origin or (now, share or 0.0)
        if now - self._last < (0.5 if self._live else _LOG_EVERY_SECONDS):
            return
        self._last, posts = now, self._tally.posts
        line = f"{posts:,} posts, {posts / (now - self._started):,.0f} a second"
        if share and share > start:
            left = timedelta(seconds=round((now - since) * (1 - share) / (share - start)))
            line += f", {share:.0%} done, {left} left"
        if self._live:
            sys.stderr.write(_CLEAR_LINE + line)
            sys.stderr.flush()
        else:
            logger.info("%s", line)

    def clear(self) -> None:
        """Take the progress line away."""
        if self._live:
            sys.stderr.write(_CLEAR_LINE)

    def summarize(self, interrupted: bool) -> None:
        """Log what was done."""
        elapsed = time.monotonic() - self._started
        posts, actions = self._tally.posts, self._tally.actions
        counts = ", ".join(f"{actions[action]:,} {action}" for action in Action if actions[action])
        noun = "post" if posts == 1 else "posts"
        line = f"{posts:,} {noun} in {elapsed:.1f} s"
        if elapsed > 1:
            line += f" ({posts / elapsed:,.0f} a second)"
        if counts:
            line += f": {counts}"
        logger.info("%s", f"Stopped after {line}" if interrupted else line)


def work(
    worker: Worker[Any, Any],
    service: "Service | None" = None,
    *,
    progress: Callable[[], float | None] = lambda: None,
    endless: bool = True,
    prints_results: bool = False,
) -> bool:
    """Run, and return whether the input ended. A first Ctrl-C finishes the batch in hand."""
    results_on_screen = prints_results and sys.stdout.isatty()
    live = sys.stderr.isatty() and logger.isEnabledFor(logging.INFO)
    reporter = Reporter(worker.tally, progress, live)
    if not results_on_screen:
        worker.observers.append(lambda _: reporter.update())
    if service:
        service.watch(worker)
    received: list[int] = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        for either in _STOP_SIGNALS:
            signal.signal(either, signal.SIG_DFL)
        worker.stopping.set()

    for number in _STOP_SIGNALS:
        signal.signal(number, stop)
    try:
        worker.run()
    finally:
        reporter.clear()
    reporter.summarize(interrupted=bool(received))
    if received and not (service and endless):  # a signal is how a service ends
        sys.exit(128 + received[0])
    return not received
