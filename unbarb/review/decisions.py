"""What people do to the queue: moderators decide, authors appeal, and readers report."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection

from unbarb.review import store
from unbarb.review.case import Case, Entry, Request, key_of
from unbarb.review.queue import ReviewQueue
from unbarb.review.store import Stored
from unbarb_shared.errors import InputError, UnbarbError
from unbarb_shared.labels import LABELS
from unbarb_shared.records import MAX_POST_CHARACTERS, Action, Decision, Result

_MOST_REQUESTS = 20
"""For one text. Further reports would tell a moderator nothing."""


class NotInQueueError(UnbarbError):
    """The post was never queued, or has been deleted, has expired or was edited and passed."""


class ConflictError(UnbarbError):
    """The post is not as the caller thinks it is."""


class Ruling(BaseModel):
    """A moderator's decision on a post, or the undoing of the last one."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    source: str = "http"
    id: str
    decision: Decision | Literal["undo"]
    output: str | None = Field(
        None, max_length=MAX_POST_CHARACTERS, description="For `edit`: what to show."
    )
    labels: list[str] | None = Field(None, description="All the labels that apply, if you say.")
    version: str | None = Field(
        None, description="The item's, so that nothing is decided that you have not seen."
    )

    @model_validator(mode="after")
    def _check_output(self) -> Self:
        if self.decision == "edit" and not (self.output or "").strip():
            raise ValueError("an edit needs an output")
        if self.decision != "edit" and self.output is not None:
            raise ValueError("only an edit takes an output")
        return self


def decide(queue: ReviewQueue, ruling: Ruling, moderator: str) -> Stored:
    """Log a decision, and return the item as it then is."""
    key = key_of(ruling.source, ruling.id)
    with queue.database.writing() as connection:
        stored = store.find(connection, [key]).get(key)
        if stored is None:
            raise NotInQueueError("The post is not in the queue.")
        case = stored.case
        if not set(ruling.labels or ()) <= {*LABELS, *(case.result.scores or ())}:
            raise InputError("labels: use the standard labels, or the model's own")
        entry = Entry(
            **ruling.model_dump(include={"source", "id", "output", "labels"}),
            digest=case.digest,
            event=ruling.decision,
            at=queue.now(),
            moderator=moderator,
        )
        if ruling.version != case.version and _repeats_last(entry, case):
            return stored
        _check(ruling, case, moderator)
        # The old place is kept, so that an undone item is the next one again.
        decided = queue.placed(_logged(connection, case, entry), stored)
        decided = decided._replace(number=stored.number, queued_at=stored.queued_at)
        store.save(connection, [decided])
        return decided


def request_review(
    queue: ReviewQueue,
    request: Request,
    source: str,
    id: str,
    *,
    judged: Result | None = None,
    note: str | None = None,
) -> bool:
    """File an appeal or a report, and return whether the post now waits for a moderator.

    `judged` is the model's result for the post, which is needed unless it is in the queue.
    """
    key = key_of(source, id)
    with queue.database.writing() as connection:
        stored = store.find(connection, [key]).get(key)
        if stored and judged and judged.text != stored.case.result.text:
            raise ConflictError("The queue has another text for this post. Send the edit first.")
        if stored:
            case = stored.case
        elif judged:
            case = Case(judged, store.logs_of(connection, [key]).get(key, ()))
        else:
            raise NotInQueueError("The post is not in the queue, so send its text too.")
        if case.is_deleted:
            raise NotInQueueError("The post was deleted.")
        notes = [entry.note for entry in case.history if entry.event == request]
        if note not in notes and len(notes) < _MOST_REQUESTS:
            _check_request(request, case)
            entry = Entry(
                source=source, id=id, digest=case.digest, event=request, at=queue.now(), note=note
            )
            case = _logged(connection, case, entry)
        if not stored or case is not stored.case:
            store.save(connection, [queue.placed(case, stored)])
        return case.is_waiting


def _logged(connection: Connection, case: Case, entry: Entry) -> Case:
    return Case(case.result, [*case.log, store.append(connection, entry)])


def _repeats_last(entry: Entry, case: Case) -> bool:
    """A client that got no answer sends its request again."""
    said = {"event", "moderator", "output", "labels"}
    return any(
        last.model_dump(include=said) == entry.model_dump(include=said)
        for last in case.history[-1:]
    )


def _check(ruling: Ruling, case: Case, moderator: str) -> None:
    """Another moderator's decision is changed only by one who shows that they have seen it."""
    standing = case.decision
    if ruling.version and not ruling.version.startswith(f"{case.digest}."):
        raise ConflictError("The author has edited the post since.")
    if ruling.decision == "undo" and not standing:
        raise ConflictError("The post has no decision to undo.")
    if ruling.version:
        may_decide = ruling.version == case.version
    elif ruling.decision == "undo":
        may_decide = bool(standing and standing.moderator == moderator)
    else:
        may_decide = case.is_waiting
    if not may_decide and standing:
        raise ConflictError(f"{standing.moderator} has already decided: {standing.event}.")
    if not may_decide:
        raise ConflictError("The item has changed since.")


def _check_request(request: Request, case: Case) -> None:
    outcome = case.outcome()
    if request == "appeal" and outcome.action == Action.PASSED:
        raise ConflictError("The post is shown as it was written, so there is nothing to appeal.")
    if request == "report" and outcome.output is None:
        raise ConflictError("The post is not shown, so there is nothing to report.")
