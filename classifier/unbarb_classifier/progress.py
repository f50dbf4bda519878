"""Progress on standard error: a bar on a terminal, and a line at each tenth elsewhere."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

logger = logging.getLogger(__name__)

T = TypeVar("T")

_QUIET_SECONDS = 10


def tracked(steps: Sequence[T], what: str) -> Iterator[T]:
    """Each of `steps`."""
    if sys.stderr.isatty() and logger.isEnabledFor(logging.INFO):
        from rich.console import Console
        from rich.progress import track

        yield from track(steps, what, console=Console(stderr=True), transient=True)
        return
    started = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        spent = time.monotonic() - started
        if spent > _QUIET_SECONDS and done % -(-len(steps) // 10) == 0:
            left = spent * (len(steps) - done) / done
            logger.info("%s: %d of %d, %.0f s left", what, done, len(steps), left)
