"""The one loop that runs a stage, whatever carries its records."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar

from unbarb_shared.errors import UnbarbError
from unbarb_shared.records import Record, Result
from unbarb_shared.worker.failures import In, Out, Stage, run_stage
from unbarb_shared.worker.options import WorkerOptions

In_co = TypeVar("In_co", bound=Record, covariant=True)
Out_contra = TypeVar("Out_contra", bound=Record, contravariant=True)

BATCH_CHARACTERS = 1_000_000
"""Bounds a batch of long posts, in memory and in the time that a shutdown has to wait."""

_RECENT_POSTS = 1000
_DEAD_ALWAYS_TOLERATED = 50


class Inbox(Protocol[In_co]):
    """Where a stage's records come from."""

    def take(self, most: int, wait: float) -> Sequence[In_co] | None:
        """Up to `most` records, waiting up to `wait` seconds to fill the batch.

        It returns empty when nothing comes for a moment, and None at the end.
        """

    def unreadable(self) -> dict[int, str]:
        """The last batch's messages that should be dead letters as they came, by index."""

    def holds_batch(self) -> bool:
        """False if the last batch has gone to another worker, and must not be delivered here."""

    def save_dead_letters(self, reasons: dict[int, str]) -> None:
        """Keep these records of the last batch, by index, as dead letters."""

    def commit(self) -> bool:
        """The last batch has been delivered. False if it will be given again all the same."""

    def overtaken(self) -> Sequence[In_co]:
        """After a failed commit: newer records that the batch may have overwritten, until none."""

    def close(self) -> None:
        """Stop reading."""


class Outbox(Protocol[Out_contra]):
    """Where a stage's records go."""

    def deliver(self, records: Sequence[Out_contra], /) -> None:
        """Return only once every record has left this process."""

    def close(self) -> None:
        """Finish the output."""


class Caller(Protocol):
    """What a sink that waits for another system needs of the worker that called it."""

    def pause(self, seconds: float) -> bool:
        """Wait. False if the worker is to stop, or the batch has gone to another."""

    def set_aside(self, reasons: dict[int, str]) -> None:
        """Keep these records of the batch, by index, as dead letters."""


class BatchAbandonedError(UnbarbError):
    """A sink stopped waiting, as `pause` told it to. The batch will be given again."""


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
class Worker(Generic[In, Out]):
    """Moves batches from an inbox through a stage to an outbox."""

    inbox: Inbox[In]
    stage: Stage[In, Out]
    outbox: Outbox[Out]
    options: WorkerOptions
    observers: list[Callable[[Delivery], None]] = field(default_factory=list)
    chores: list[Callable[[], None]] = field(default_factory=list)
    """Called between batches, also while none comes."""
    tally: Tally = field(default_factory=Tally, init=False)
    last_active: float = field(default_factory=time.monotonic, init=False)
    stopping: threading.Event = field(default_factory=threading.Event, init=False)
    """Set it, from any thread or a signal handler, to end after the batch in hand."""
    _dead: dict[int, str] = field(default_factory=dict, init=False)
    _recently_dead: deque[bool] = field(
        default_factory=lambda: deque(maxlen=_RECENT_POSTS), init=False
    )

    def run(self) -> None:
        """Work until the inbox ends or `stopping` is set."""
        try:
            while not self.stopping.is_set():
                self.last_active = time.monotonic()
                for chore in self.chores:
                    chore()
                batch = self.inbox.take(self.options.batch_size, self.options.batch_wait)
                if batch is None:
                    break
                if batch:
                    self._process(batch)
            self.outbox.deliver([])  # so that an empty input gives an empty output
        finally:
            self.inbox.close()
            self.outbox.close()

    def pause(self, seconds: float) -> bool:
        """See `Caller`. A stop ends only a real wait, so a healthy batch is finished."""
        self.last_active = time.monotonic()
        return not (seconds and self.stopping.wait(seconds)) and self.inbox.holds_batch()

    def set_aside(self, reasons: dict[int, str]) -> None:
        """See `Caller`."""
        self.inbox.save_dead_letters(reasons)
        self._dead |= reasons

    def _process(self, batch: Sequence[In]) -> None:
        started = time.monotonic()
        records, failures = run_stage(self.stage, batch)
        if not self.inbox.holds_batch():
            return
        # Unreadable messages say nothing of the stage, and must not block those behind them.
        self._check_dead_share(len(batch), failures)
        self._dead = {}
        # The order is the guarantee: a crash at any step repeats records, and loses none.
        self.set_aside(self.inbox.unreadable() | failures)
        if not (self._delivers(records) and self.inbox.commit()):
            while newer := self.inbox.overtaken():
                self._delivers(run_stage(self.stage, newer).records)
            return
        self.tally.posts += len(records)
        self.tally.actions.update(r.action for r in records if isinstance(r, Result))
        for observe in self.observers:
            observe(Delivery(records, len(self._dead), time.monotonic() - started))

    def _delivers(self, records: Sequence[Out]) -> bool:
        try:
            self.outbox.deliver(records)
        except BatchAbandonedError:
            return False
        return True

    def _check_dead_share(self, count: int, dead: dict[int, str]) -> None:
        recent = self._recently_dead
        recent.extend([i in dead for i in range(count)] if dead else [False] * count)
        limit = max(_DEAD_ALWAYS_TOLERATED, self.options.max_dead_share * len(recent))
        if dead and sum(recent) > limit:
            raise UnbarbError(
                f"stopping: {sum(recent)} of the last {len(recent)} posts failed "
                f"({dead[max(dead)]}); --max-dead-share sets the limit"
            )
