"""Tell a reader that has all it wants, as with `| head`, from a failure."""

import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from unbarb_shared.errors import UnbarbError


@contextmanager
def ending_quietly_if_unread() -> Iterator[None]:
    """Around a command. Typer would answer any broken pipe with status 1 and no message."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError as error:
        if not _stdout_is_unread():
            raise UnbarbError("a connection or a pipe was closed by its other end") from error
        # Python's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _stdout_is_unread() -> bool:
    if sys.platform == "win32":
        return True  # it cannot poll a pipe
    poller = select.poll()
    poller.register(sys.stdout, select.POLLOUT)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poller.poll(0))
