"""One text of one post, and where its history leaves it. Nothing here touches the database."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, Field

from unbarb_shared.labels import SELF_HARM
from unbarb_shared.records import Action, Decision, Edit, Result, Review

Request = Literal["appeal", "report"]

DECISIONS = ("release", "withhold", "edit")
REQUESTS: tuple[Request, ...] = ("appeal", "report")
"""The more urgent first."""
BLUESKY_ACCOUNT = re.compile(r"at://[^/]+")


class Kind(StrEnum):
    """Why an item is in the queue, the most urgent first. The database holds their positions."""

    SELF_HARM = "self_harm"
    THREAT = "threat"
    WITHHELD = "withheld"
    APPEAL = "appeal"
    REPORT = "report"
    UNSUPPORTED = "unsupported"
    DOUBTFUL = "doubtful"

    @property
    def urgency(self) -> int:
        """0 for the most urgent."""
        return list(Kind).index(self)


class Entry(BaseModel):
    """A line of the log. A deletion erases `output` and `note`."""

    number: int = 0
    source: str
    id: str
    digest: str = Field(exclude=True)
    event: Decision | Request | Literal["undo", "delete"]
    at: datetime
    moderator: str | None = None
    output: str | None = None
    note: str | None = None
    labels: list[str] | None = Field(
        default=None, description="All that apply, if the moderator said."
    )


def key_of(source: str, id: str) -> bytes:
    """What a post is looked up by. A Bluesky post's key starts with its account's key."""
    own = hashlib.sha256(f"{len(source)}:{source}{id}".encode()).digest()[:16]
    account = BLUESKY_ACCOUNT.match(id)
    return key_of(source, account[0]) + own if account and account[0] != id else own


def digest_of(result: Result) -> str:
    """Tells a post's texts apart, and holds none of them."""
    text = (result.text or "").encode()
    return hashlib.sha256(key_of(result.source, result.id) + text).hexdigest()[:32]


@dataclass(frozen=True)
class Case:
    """`result` is the model's. `log` is the post's, oldest first, and may be of other texts too."""

    result: Result
    log: Sequence[Entry] = ()

    @cached_property
    def digest(self) -> str:
        """Of this text."""
        return digest_of(self.result)

    @cached_property
    def history(self) -> list[Entry]:
        """What happened to this text."""
        return [entry for entry in self.log if entry.digest == self.digest]

    @cached_property
    def decision(self) -> Entry | None:
        """The last one that was not undone."""
        standing: list[Entry] = []
        for entry in self.history:
            if entry.event == "undo":
                standing.pop()
            elif entry.event in DECISIONS:
                standing.append(entry)
        return standing[-1] if standing else None

    @property
    def version(self) -> str:
        """Changes with the text, and with each decision and undo."""
        return f"{self.digest}.{sum(entry.moderator is not None for entry in self.history)}"

    @property
    def is_deleted(self) -> bool:
        """Whether the post was deleted since it had this text."""
        return any(entry.event == "delete" for entry in self.history)

    @property
    def belongs_in_queue(self) -> bool:
        """Whether it is kept, waiting or decided."""
        return bool(self.result.review or self.history) and not self.is_deleted

    @cached_property
    def open_requests(self) -> list[Request]:
        """Only a text's first appeal and first report count, so neither can undo work for ever."""
        first: dict[Request, int] = {}
        for entry in self.history:
            if entry.event == "appeal" or entry.event == "report":
                first.setdefault(entry.event, entry.number)
        decided = self.decision.number if self.decision else 0
        return [request for request in REQUESTS if first.get(request, 0) > decided]

    @property
    def is_waiting(self) -> bool:
        """Whether a moderator has yet to look."""
        return not self.decision or bool(self.open_requests)

    @property
    def kind(self) -> Kind:
        """The most urgent reason to look."""
        asked = [Kind(entry.event) for entry in self.history if entry.event in REQUESTS]
        if self.decision and self.open_requests:
            return Kind(self.open_requests[0])
        if self.result.review == Review.WITHHELD and "threat" in self.result.labels:
            return Kind.THREAT
        raised = [Kind(self.result.review)] if self.result.review else []
        return min(raised + asked, key=lambda kind: kind.urgency, default=Kind.DOUBTFUL)

    @property
    def labels(self) -> list[str]:
        """The labels that stand. A release clears the model's, unless the moderator named some."""
        decision = self.decision
        if decision and decision.labels is not None:
            return decision.labels
        if decision and decision.event == "release":
            return [label for label in self.result.labels if label == SELF_HARM]
        return self.result.labels

    def outcome(self) -> Result:
        """The result that the sinks should hold: the model's, with the decision applied."""
        decision, text = self.decision, self.result.text or ""
        if decision is None:
            return self.result
        fields: dict[str, Any]
        is_released = decision.event == "release" and not self.is_deleted
        if is_released:
            fields = {"action": Action.PASSED, "output": text, "spans": [], "advice": None}
        elif decision.output is None:  # withheld, or deleted since the decision
            fields = {"action": Action.WITHHELD, "output": None, "reason": "moderator"}
        else:
            edit = Edit(start=0, end=len(text), replacement=decision.output, rule="moderator")
            fields = {"action": Action.REWRITTEN, "output": decision.output, "edits": [edit]}
        common = {
            "flagged": not is_released,
            "reason": None,
            "edits": [],
            "labels": self.labels,
            "review": None,
            "decision": decision.event,
            "decided_at": decision.at,
        }
        return self.result.model_copy(update=common | fields)
