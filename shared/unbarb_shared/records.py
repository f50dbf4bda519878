"""What travels between the stages: a `Post` becomes a `ScoredPost`, then a `Result`."""

import re
import time
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from unbarb_shared.labels import Scores

MAX_POST_CHARACTERS = 100_000
TOO_LONG = f"the text is longer than {MAX_POST_CHARACTERS:,} characters"

SURROGATE = re.compile("[\ud800-\udfff]")
DELETED_TEXTS = frozenset({"[deleted]", "[removed]", "[ Removed by Reddit ]"})
PRIVATE_FIELDS = frozenset({"text", "meta"})
"""What a sink leaves out unless it is asked for."""


class Action(StrEnum):
    """What became of a post."""

    PASSED = "passed"
    REWRITTEN = "rewritten"
    WITHHELD = "withheld"
    UNSUPPORTED = "unsupported"
    SKIPPED = "skipped"
    ERROR = "error"


class Review(StrEnum):
    """Why a person should look at a post."""

    SELF_HARM = "self_harm"
    WITHHELD = "withheld"
    DOUBTFUL = "doubtful"
    UNSUPPORTED = "unsupported"


Decision = Literal["release", "withhold", "edit"]


def _optional() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Record(BaseModel):
    """The fields that every stage hands on."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    schema_version: Literal[1] = 1
    source: str
    id: str
    op: Literal["post", "delete"] = "post"
    text: str | None = None
    created_at: datetime | None = _optional()
    author: str | None = _optional()
    community: str | None = _optional()
    parent_id: str | None = _optional()
    meta: dict[str, Any] = Field(default_factory=dict)

    @property
    def is_deletion(self) -> bool:
        """Also for a post whose text became "[deleted]"."""
        return self.op == "delete" or (self.text or "").strip() in DELETED_TEXTS

    def carried(self) -> dict[str, Any]:
        """This record's common fields, to start the next stage's record from."""
        return {name: self.__dict__[name] for name in _COMMON_FIELDS}

    @classmethod
    def deletion(cls, source: str, id: str) -> Self:
        """The record that says a post was deleted."""
        return cls(source=source, id=id, op="delete")

    @classmethod
    def failure(cls, reason: str, **common: Any) -> Self:
        """The record that stands for one that could not be read or processed."""
        raise NotImplementedError


_COMMON_FIELDS = tuple(Record.model_fields)


class Post(Record):
    """A post as its source gave it."""

    error: str | None = _optional()
    """Why the row could not be read. It still travels, so that it ends as an `error` result."""
    cursor: str | None = Field(default=None, exclude=True)
    """Hand this to the source's `read` to resume after this post."""

    @classmethod
    def failure(cls, reason: str, **common: Any) -> Self:
        """It ends as an `error` result."""
        return cls(**common, error=reason)

    def why_unscored(self) -> tuple[Action, str] | None:
        """The action and reason for a post that needs no score."""
        if self.error:
            return Action.ERROR, self.error
        text = self.text or ""
        if len(text) > MAX_POST_CHARACTERS:
            return Action.ERROR, TOO_LONG
        if self.is_deletion:
            return Action.SKIPPED, "deleted"
        return None if text.strip() else (Action.SKIPPED, "empty")


class ScoredPost(Post):
    """A post with the classifier's view of it."""

    scores: Scores | None = None
    thresholds: dict[str, float] = Field(default_factory=dict)
    """The model's defaults, which give the scores their meaning."""
    model: str | None = None
    language: str = "und"
    """An ISO 639-1 code, `hi-Latn`, or `und` where it is not known."""
    foreign: bool = False
    """Whether the text is clearly in a language that the model cannot judge."""


class Edit(BaseModel):
    """Put `replacement` in the place of `text[start:end]`. Offsets count code points."""

    model_config = ConfigDict(defer_build=True)

    start: int
    end: int
    replacement: str
    rule: str


class Result(Record):
    """The verdict on a post. `output` is the only field that is safe to show."""

    scores: Scores | None = None
    flagged: bool = False
    action: Action
    reason: str | None = None
    output: str | None = None
    edits: list[Edit] = Field(default_factory=list)
    spans: list[tuple[int, int]] = Field(default_factory=list)
    """The offending parts of `text`, as [start, end), also for a withheld post."""
    model: str | None = None
    labels: list[str] = Field(default_factory=list)
    """The labels that decided the action."""
    language: str | None = None
    """The language in which the post was judged; None for one that was not scored."""
    review: Review | None = None
    advice: str | None = None
    """For a flagged post, one sentence that tells its author what to change."""
    decision: Decision | None = _optional()
    """A moderator's, if one stands."""
    decided_at: datetime | None = _optional()
    """When a moderator decided, or undid a decision."""
    sequence: int | None = _optional()
    """In a webhook, and in any sink of a Kafka service: higher in a post's later results."""

    @property
    def is_deletion(self) -> bool:
        """It holds without `text`, which a sink may not get."""
        return self.op == "delete" or (self.reason == "deleted" and self.action == Action.SKIPPED)

    @classmethod
    def deletion(cls, source: str, id: str) -> Self:
        """What a tombstone in the sink topic stands for."""
        return cls(source=source, id=id, op="delete", action=Action.SKIPPED, reason="deleted")

    @classmethod
    def failure(cls, reason: str, **common: Any) -> Self:
        """An `error` result."""
        return cls(**common, action=Action.ERROR, reason=reason)

    def without_text(self) -> Self:
        """A copy in which the private fields are empty."""
        return self.model_copy(update={"text": None, "meta": {}})


def next_sequence(last: int = 0) -> int:
    """Microseconds since 1970, so that senders which share nothing still agree on the order."""
    return max(time.time_ns() // 1000, last + 1)


def numbered(results: Iterable[Result], first: int) -> list[Result]:
    """Copies whose `sequence` counts up from `first`."""
    return [result.model_copy(update={"sequence": n}) for n, result in enumerate(results, first)]


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order and do not overlap."""
    pieces: list[str] = []
    position = 0
    for edit in edits:
        pieces += text[position : edit.start], edit.replacement
        position = edit.end
    return "".join(pieces) + text[position:]


def well_formed(text: str) -> str:
    """Replace half emoji, which come of cutting UTF-16 text and which UTF-8 cannot hold."""
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)
