"""The one loop that runs a stage, whatever carries its records."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar

from unbarb_shared.errors import UnbarbError
from unbarb_shared.records import Post, Record, Result

In = TypeVar("In", bound=Post)
In_co = TypeVar("In_co", bound=Post, covariant=True)

Stage = Callable[[Sequence[In]], Sequence[Record]]
"""Gives one record for each record, in order."""

BATCH_CHARACTERS = 1_000_000
"""Bounds a batch of long posts, in memory and in the time that a shutdown has to wait."""

_RECENT = 1000
_DEAD_BEFORE_JUDGING = 50


class Inbox(Protocol[In_co]):
    """Where a stage's records come from."""

    def take(self, most: int, wait: float) -> Sequence[In_co] | None:
        """Up to `most` records, waiting up to `wait` seconds to fill the batch.

        It returns empty when nothing comes for a moment, and None at the end.
        """

    def bury(self, reasons: dict[int, str]) -> None:
        """Keep these records of the last batch, by index, as dead letters."""

    def commit(self) -> None:
        """The last batch has been delivered, and need never be given again."""

    def close(self) -> None:
        """Stop reading."""


class Outbox(Protocol):
    """Where a stage's records go."""

    def deliver(self, records: Sequence[Record]) -> None:
        """Return only once every record has left this process."""

    def close(self) -> None:
        """Finish the output."""


class Delivery(NamedTuple):
    """One batch, delivered and committed."""

    records: Sequence[Record]
    dead_letters: int
    seconds: float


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
    max_dead_share: float = 0.5
    observers: list[Callable[[Delivery], None]] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally, init=False)
    last_active: float = field(default_factory=time.monotonic, init=False)
    stopping: threading.Event = field(default_factory=threading.Event, init=False)
    """Set it, from any thread or a signal handler, to end after the batch in hand."""
    _recently_dead: deque[bool] = field(default_factory=lambda: deque(maxlen=_RECENT), init=False)

    def run(self) -> None:
        """Work until the inbox ends or `stopping` is set."""
        try:
            while not self.stopping.is_set():
                self.last_active = time.monotonic()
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
        started = time.monotonic()
        records = self._run_stage(batch)
        dead = {i: post.error or "" for i, post in enumerate(batch) if post.dead}
        self._check_dead_share(len(batch), dead)
        # The order is the guarantee: a crash at any step repeats records, and loses none.
        self.inbox.bury(dead)
        self.outbox.deliver(records)
        self.inbox.commit()
        self.tally.posts += len(records)
        self.tally.actions.update(r.action for r in records if isinstance(r, Result))
        for observe in self.observers:
            observe(Delivery(records, len(dead), time.monotonic() - started))

    def _run_stage(self, batch: Sequence[In]) -> Sequence[Record]:
        """Find a post that breaks the stage by halving. If any text would, the stage is broken."""
        try:
            return self.stage(batch)
        except Exception as error:
            if len(batch) > 1:
                half = len(batch) // 2
                return [*self._run_stage(batch[:half]), *self._run_stage(batch[half:])]
            self.stage([batch[0].model_copy(update={"text": "What a damn fine day."})])
            problem = error if isinstance(error, UnbarbError) else type(error).__name__
            batch[0].error, batch[0].dead = f"this post could not be processed: {problem}", True
            return self.stage(batch)

    def _check_dead_share(self, count: int, dead: dict[int, str]) -> None:
        recent = self._recently_dead
        recent.extend([i in dead for i in range(count)] if dead else [False] * count)
        if dead and sum(recent) > max(_DEAD_BEFORE_JUDGING, self.max_dead_share * len(recent)):
            raise UnbarbError(
                f"stopping: {sum(recent)} of the last {len(recent)} posts failed "
                f"({dead[max(dead)]}); --max-dead-share sets the limit"
            )
