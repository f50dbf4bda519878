"""Feed a worker from iterators in the same process."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Generic

from unbarb_shared.worker.cutting import safe_to_repeat
from unbarb_shared.worker.failures import In
from unbarb_shared.worker.loop import BATCH_CHARACTERS

_IDLE_SECONDS = 0.1


class IteratorInbox(Generic[In]):
    """Reads each stream on a thread, so that a slow one never holds back what it gave.

    `may_repeat` says that a restart would deliver the last batch again.
    """

    def __init__(
        self,
        *streams: Iterable[In],
        on_commit: Callable[[Sequence[In]], None] = lambda _: None,
        may_repeat: bool = False,
    ) -> None:
        self._may_repeat = may_repeat
        self._readers = [
            threading.Thread(target=self._read, args=[s], daemon=True) for s in streams
        ]
        self._on_commit = on_commit
        self._ready: list[In] = []
        self._taken: list[In] = []
        self._characters = 0
        self._most = 0
        self._reading = len(streams)
        self._failure: BaseException | None = None
        self._changed = threading.Condition()

    def take(self, most: int, wait: float) -> list[In] | None:
        """A stream's failure is raised once all that came before it is taken."""
        with self._changed:
            if not self._most:
                for reader in self._readers:
                    reader.start()
            self._most = most
            if self._changed.wait_for(lambda: self._ready or self._ended(), _IDLE_SECONDS):
                self._changed.wait_for(lambda: self._is_full() or self._ended(), wait)
            count = safe_to_repeat(self._ready) if self._may_repeat else len(self._ready)
            self._taken, self._ready = self._ready[:count], self._ready[count:]
            self._characters = sum(len(record.text or "") for record in self._ready)
            self._changed.notify_all()
            if self._taken or not self._ended():
                return self._taken
        if self._failure:
            raise self._failure
        return None

    def unreadable(self) -> dict[int, str]:
        """None: a source has already turned a bad row into a post with an `error`."""
        return {}

    def holds_batch(self) -> bool:
        """Always: no other worker reads these streams."""
        return True

    def save_dead_letters(self, reasons: dict[int, str]) -> None:
        """Nothing is saved: the `error` result keeps the text."""

    def commit(self) -> bool:
        """Hand the delivered batch to `on_commit`."""
        self._on_commit(self._taken)
        return True

    def overtaken(self) -> list[In]:
        """None, since no commit fails."""
        return []

    def close(self) -> None:
        """Stop the readers. One that is blocked on a silent source is left behind."""
        with self._changed:
            self._reading = 0
            self._changed.notify_all()
        for reader in filter(threading.Thread.is_alive, self._readers):
            reader.join(_IDLE_SECONDS)

    def _ended(self) -> bool:
        return self._reading <= 0

    def _is_full(self) -> bool:
        return len(self._ready) >= self._most or self._characters >= BATCH_CHARACTERS

    def _read(self, stream: Iterable[In]) -> None:
        try:
            for record in stream:
                with self._changed:
                    while self._is_full() and not self._ended():
                        self._changed.wait()
                    if self._ended():
                        return
                    self._ready.append(record)
                    self._characters += len(record.text or "")
                    if len(self._ready) == 1 or self._is_full():
                        self._changed.notify_all()
        except BaseException as failure:
            self._failure = failure
        finally:
            with self._changed:
                self._reading = 0 if self._failure else self._reading - 1
                self._changed.notify_all()
