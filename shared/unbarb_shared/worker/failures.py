"""What happens when a stage raises: the same in a worker, over HTTP and in Python."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from unbarb_shared.errors import UnbarbError
from unbarb_shared.records import Record

In = TypeVar("In", bound=Record)
Out = TypeVar("Out", bound=Record)

Stage = Callable[[Sequence[In]], Sequence[Out]]
"""Gives one record for each record, in order."""

ORDINARY_TEXT = "What a damn fine day."
"""Any working pipeline can score and rewrite this."""


class Outcome(NamedTuple, Generic[Out]):
    """A record for each one given, and by index why some of them failed."""

    records: Sequence[Out]
    failures: dict[int, str]


def run_stage(stage: Stage[In, Out], batch: Sequence[In]) -> Outcome[Out]:
    """A record that breaks the stage becomes an error, and the others go on.

    It raises if the stage also fails on an ordinary text, since then the stage is what is broken.
    """
    try:
        return Outcome(stage(batch), {})
    except Exception:
        if not batch:
            raise
    if len(batch) == 1:
        return _retry(stage, batch[0])
    half = len(batch) // 2
    first, second = run_stage(stage, batch[:half]), run_stage(stage, batch[half:])
    later_failures = {half + index: reason for index, reason in second.failures.items()}
    return Outcome([*first.records, *second.records], first.failures | later_failures)


def _retry(stage: Stage[In, Out], record: In) -> Outcome[Out]:
    try:
        return Outcome(stage([record]), {})
    except Exception as error:
        # Any other exception's message may quote the post.
        problem = str(error) if isinstance(error, UnbarbError) else type(error).__name__
    stage([record.model_copy(update={"text": ORDINARY_TEXT})])
    reason = f"this post could not be processed: {problem}"
    return Outcome(stage([record.failure(reason, **record.carried())]), {0: reason})
