"""Run a worker in the foreground: progress, signals and the closing summary."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from types import FrameType

from unbarb_shared.records import Action
from unbarb_shared.settings import Settings
from unbarb_shared.transports.local import IteratorInbox
from unbarb_shared.worker import In, Outbox, Stage, Tally, Worker

_LOG_EVERY_SECONDS = 10.0
_CLEAR_LINE = "\r\x1b[K"


class Reporter:
    """One line that rewrites itself on a terminal; elsewhere, a line now and then."""

    def __init__(self, progress: Callable[[], float | None]) -> None:
        self._progress = progress
        self._started = self._last = time.monotonic()
        self._live = sys.stderr.isatty()

    def update(self, tally: Tally) -> None:
        """Report after a batch, if it is time to."""
        now = time.monotonic()
        if now - self._last < (0.5 if self._live else _LOG_EVERY_SECONDS):
            return
        self._last, elapsed = now, now - self._started
        line = f"{tally.posts:,} posts, {tally.posts / elapsed:,.0f} a second"
        if share := self._progress():
            left = timedelta(seconds=round(elapsed * (1 - share) / share))
            line += f", {share:.0%} done, {left} left"
        sys.stderr.write(_CLEAR_LINE + line if self._live else line + "\n")
        sys.stderr.flush()

    def clear(self) -> None:
        """Take the progress line away."""
        if self._live:
            sys.stderr.write(_CLEAR_LINE)

    def summarize(self, tally: Tally, interrupted: bool) -> None:
        """Say what was done."""
        elapsed = time.monotonic() - self._started
        counts = ", ".join(f"{tally.actions[a]:,} {a}" for a in Action if tally.actions[a])
        line = f"{tally.posts:,} post{'s' * (tally.posts != 1)} in {elapsed:.1f} s"
        line += f" ({tally.posts / elapsed:,.0f} a second)" if elapsed > 1 else ""
        sys.stderr.write(
            "Stopped after " * interrupted + line + f": {counts}" * bool(counts) + "\n"
        )


def work(
    records: Iterable[In],
    stage: Stage[In],
    outbox: Outbox,
    settings: Settings,
    *,
    progress: Callable[[], float | None] = lambda: None,
    in_pipeline: bool = False,
) -> None:
    """Run to the end. A first Ctrl-C finishes the batch in hand; a second does not wait."""
    worker = Worker(IteratorInbox(records), stage, outbox, settings.batch_size, settings.batch_wait)
    reporter = Reporter(progress)
    reports = not settings.quiet and not in_pipeline  # a pipeline's last stage speaks for it
    if reports and (settings.output or not sys.stdout.isatty()):
        worker.on_batch = reporter.update
    received: list[int] = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        worker.stopping.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        worker.run()
    except BrokenPipeError:
        # The reader has all it wants, as with `| head`. Python's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        reports = False
    finally:
        reporter.clear()
    if reports:
        reporter.summarize(worker.tally, interrupted=bool(received))
    if received:
        sys.exit(128 + received[0])
