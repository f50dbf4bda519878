"""The one loop that runs a stage, whatever carries its records."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from unbarb_shared.records import Record, Result

In = TypeVar("In", bound=Record)
In_co = TypeVar("In_co", bound=Record, covariant=True)

Stage = Callable[[Sequence[In]], Sequence[Record]]
"""Gives one record for each record, in order."""


class Inbox(Protocol[In_co]):
    """Where a stage's records come from."""

    def take(self, most: int, wait: float) -> Sequence[In_co] | None:
        """Up to `most` records, waiting up to `wait` seconds to fill the batch.

        It returns empty when nothing comes for a moment, and None at the end.
        """

    def commit(self) -> None:
        """Everything taken so far has been delivered, and need never be given again."""

    def close(self) -> None:
        """Stop reading."""


class Outbox(Protocol):
    """Where a stage's records go."""

    def deliver(self, records: Sequence[Record]) -> None:
        """Return only once every record has left this process."""

    def close(self) -> None:
        """Finish the output."""


@dataclass
class Tally:
    """What a worker has delivered."""

    posts: int = 0
    actions: Counter[str] = field(default_factory=Counter)


@dataclass
class Worker(Generic[In]):
    """Moves batches from an inbox through a stage to an outbox."""

    inbox: Inbox[In]
    stage: Stage[In]
    outbox: Outbox
    batch_size: int
    batch_wait: float
    on_batch: Callable[[Tally], None] = lambda tally: None
    tally: Tally = field(default_factory=Tally, init=False)
    stopping: threading.Event = field(default_factory=threading.Event, init=False)
    """Set it, from any thread or a signal handler, to end after the batch in hand."""

    def run(self) -> None:
        """Work until the inbox ends or `stopping` is set. A stage that raises stops the worker."""
        try:
            while not self.stopping.is_set():
                batch = self.inbox.take(self.batch_size, self.batch_wait)
                if batch is None:
                    break
                if batch:
                    self._process(batch)
            self.outbox.deliver([])  # so that an empty input gives an empty output
        finally:
            self.inbox.close()
            self.outbox.close()

    def _process(self, batch: Sequence[In]) -> None:
        records = self.stage(batch)
        # Deliver, then commit: a crash between the two repeats records, and never loses one.
        self.outbox.deliver(records)
        self.inbox.commit()
        self.tally.posts += len(records)
        self.tally.actions.update(r.action for r in records if isinstance(r, Result))
        self.on_batch(self.tally)
