"""Feed a worker from an iterator in the same process."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import Generic

from unbarb_shared.worker import In

_IDLE_SECONDS = 0.1
_MOST_CHARACTERS = 1_000_000
"""Bounds a batch of long posts, in memory and in the time that Ctrl-C has to wait."""


class IteratorInbox(Generic[In]):
    """Reads one batch ahead on a thread, so that a slow source never holds back what it gave."""

    def __init__(self, records: Iterable[In]) -> None:
        self._records = records
        self._ready: deque[In] = deque()
        self._characters = 0
        self._most = 0
        self._ended = False
        self._failure: BaseException | None = None
        self._changed = threading.Condition()
        self._reader = threading.Thread(target=self._read, name="unbarb-inbox", daemon=True)

    def take(self, most: int, wait: float) -> list[In] | None:
        """See `Inbox`. A source's failure is raised once all that came before it is taken."""
        with self._changed:
            self._most = most
            if self._reader.ident is None:
                self._reader.start()
            if self._changed.wait_for(lambda: self._ready or self._ended, _IDLE_SECONDS):
                self._changed.wait_for(lambda: self._is_full() or self._ended, wait)
            batch = list(self._ready)
            self._ready.clear()
            self._characters = 0
            self._changed.notify()
            if batch or not self._ended:
                return batch
        if self._failure:
            raise self._failure
        return None

    def commit(self) -> None:
        """An iterator keeps no position."""

    def close(self) -> None:
        """See `Inbox`. A reader that is blocked on a silent source is left behind."""
        with self._changed:
            self._ended = True
            self._changed.notify()
        if self._reader.is_alive():
            self._reader.join(_IDLE_SECONDS)

    def _is_full(self) -> bool:
        return len(self._ready) >= self._most or self._characters >= _MOST_CHARACTERS

    def _read(self) -> None:
        try:
            for record in self._records:
                with self._changed:
                    self._ready.append(record)
                    self._characters += len(record.text or "")
                    if len(self._ready) == 1 or self._is_full():
                        self._changed.notify()
                    while self._is_full() and not self._ended:
                        self._changed.wait()
                    if self._ended:
                        return
        except BaseException as failure:
            self._failure = failure
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify()
