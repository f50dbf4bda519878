"""Perspective's requests and answers."""

from typing import Any, Literal, NotRequired, TypeVar

import pyjson5
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from unbarb.server.bodies import read_body
from unbarb.server.errors import RequestError
from unbarb_shared import wire

MAX_COMMENT_BYTES = 20_480
_MAX_NAMES = 40
"""Of attributes or languages. Every span is answered once for each attribute."""
_ERROR_TYPE = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"


class _Message(BaseModel):
    """Google's JSON takes each field in either spelling."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        populate_by_name=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )


class TextEntry(_Message):
    """A text of up to 20,480 bytes."""

    text: str | None = None
    type: str | None = None


class Context(_Message):
    """It is accepted, and not used."""

    entries: list[TextEntry] | None = None
    article_and_parent_comment: dict[str, Any] | None = None


class AttributeParameters(_Message):
    """Scores under `scoreThreshold` are left out."""

    score_type: str | None = None
    score_threshold: float | None = None


class SuggestedScore(_Message):
    """From 0 to 1."""

    value: float = 0.0


class SuggestedScores(_Message):
    """What an attribute should have scored."""

    summary_score: SuggestedScore | None = None


class CommentRequest(_Message):
    """What both methods take."""

    comment: TextEntry | None = None
    context: Context | None = None
    languages: list[str] | None = Field(None, max_length=_MAX_NAMES)
    client_token: str | None = None
    community_id: str | None = None
    do_not_store: bool | None = None


class AnalyzeRequest(CommentRequest):
    """A comment, and the attributes to score it on."""

    requested_attributes: dict[str, AttributeParameters | None] | None = Field(
        None, max_length=_MAX_NAMES
    )
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None


class SuggestRequest(CommentRequest):
    """A comment, and the scores that it should have had."""

    attribute_scores: dict[str, SuggestedScores] | None = None


class Score(TypedDict):
    """From 0 to 1."""

    value: float
    type: Literal["PROBABILITY"]


class SpanScore(TypedDict):
    """Offsets count UTF-16 units, and `end` is exclusive."""

    begin: int
    end: int
    score: Score


class AttributeScores(TypedDict, total=False):
    """The scores of the whole comment, and of its sentences."""

    spanScores: list[SpanScore]
    summaryScore: Score


class CommentAnswer(TypedDict):
    """What both methods give."""

    detectedLanguages: list[str]
    clientToken: NotRequired[str]


class AnalyzeAnswer(CommentAnswer):
    """`languages` repeats the request's, or else is the detected one."""

    attributeScores: dict[str, AttributeScores]
    languages: list[str]


class SuggestAnswer(CommentAnswer):
    """The suggestion was taken."""

    requestedLanguages: list[str]


R = TypeVar("R", bound=CommentRequest)


def read_request(kind: type[R], body: bytes) -> tuple[R, str]:
    """The request and its comment's text. Raises RequestError, in Google's words."""
    try:
        request = read_body(kind, body, _parse_as_google_did)
    except ValueError as error:
        raise invalid(f"Invalid JSON payload received: {error}") from None
    comment = request.comment
    if not comment or not comment.text:
        raise invalid("Comment must be non-empty.", "COMMENT_EMPTY")
    if len(comment.text.encode()) > MAX_COMMENT_BYTES:
        raise invalid("Comment text too long.", "COMMENT_TOO_LONG")
    if comment.type == "HTML":
        raise invalid("Currently, only 'PLAIN_TEXT' comments are supported")
    if comment.type not in (None, "PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"):
        raise invalid("Unknown text type")
    if request.context and request.context.entries and request.context.article_and_parent_comment:
        raise invalid("Context can have either entries or article_and_parent_comment, not both")
    return request, comment.text


def invalid(message: str, kind: str = "INVALID_REQUEST", **details: Any) -> RequestError:
    """A 400 with one of Perspective's error types."""
    return RequestError(400, message, {"@type": _ERROR_TYPE, "errorType": kind, **details})


def _parse_as_google_did(text: str) -> Any:
    """It also took bare keys, single quotes and trailing commas."""
    try:
        return wire.parse_json(text)
    except ValueError:
        pass
    try:
        return pyjson5.decode(text)
    except pyjson5.Json5Exception:
        raise ValueError("not valid JSON") from None
