"""Google's Perspective API, version v1alpha1."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import to_json

from unbarb.server.batcher import Batcher
from unbarb.server.errors import RequestError
from unbarb_classifier.models.model import Model
from unbarb_classifier.stage import language_of
from unbarb_shared import wire
from unbarb_shared.errors import describe

MAX_COMMENT_BYTES = 20_480

_EXPERIMENTAL = {
    "IDENTITY_ATTACK": "identity_hate",
    "INSULT": "insult",
    "PROFANITY": "obscene",
    "THREAT": "threat",
}
ATTRIBUTES = {
    "TOXICITY": "toxic",
    "TOXICITY_FAST": "toxic",
    "SEVERE_TOXICITY": "severe_toxic",
    "SEVERE_TOXICITY_EXPERIMENTAL": "severe_toxic",
    "TOXICITY_EXPERIMENTAL": "toxic",
    **_EXPERIMENTAL,
    **{f"{name}_EXPERIMENTAL": label for name, label in _EXPERIMENTAL.items()},
}
_SENTENCE = re.compile(r".+?(?:[.!?…]+[\"'”’)]*(?:\s+|\Z)|\n\s*|\Z)", re.DOTALL)


class _Message(BaseModel):
    """Google's JSON takes each field in either spelling."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True
    )


class _Text(_Message):
    text: str | None = None
    type: str | None = None


class _Context(_Message):
    entries: list[_Text] | None = None
    article_and_parent_comment: dict[str, Any] | None = None


class _Parameters(_Message):
    score_type: str | None = None
    score_threshold: float | None = None


class _Score(_Message):
    value: float = 0.0


class _AttributeScores(_Message):
    summary_score: _Score | None = None


class _Request(_Message):
    comment: _Text | None = None
    context: _Context | None = None
    languages: list[str] | None = None
    client_token: str | None = None
    community_id: str | None = None
    do_not_store: bool | None = None


class _Analyze(_Request):
    requested_attributes: dict[str, _Parameters | None] | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None


class _Suggest(_Request):
    attribute_scores: dict[str, _AttributeScores] | None = None


R = TypeVar("R", bound=_Request)


class Perspective:
    """Each method takes a request's body and returns the answer's, or raises RequestError."""

    def __init__(self, model: Model, suggestions: Path | None) -> None:
        self._model = model
        self._scores = Batcher(model.score)
        self._suggestions = suggestions
        if suggestions:
            suggestions.touch(mode=0o600)

    async def analyze(self, body: bytes) -> dict[str, Any]:
        """`comments:analyze`."""
        request, text = _parse(_Analyze, body)
        detected = language_of(text)
        attributes = self._attributes(request, detected)
        sentences = _SENTENCE.findall(text) if request.span_annotations else [text]
        whole, *parts = await self._scores.submit([text, *sentences] if sentences[1:] else [text])
        spans = list(zip(_utf16_bounds(sentences), parts or [whole], strict=True))
        scores: dict[str, Any] = {}
        for name, parameters in attributes.items():
            label, least = ATTRIBUTES[name], parameters.score_threshold or 0
            found: dict[str, Any] = {}
            if kept := [(bounds, s) for bounds, part in spans if (s := part[label] or 0) >= least]:
                found["spanScores"] = [{**bounds, "score": _probability(s)} for bounds, s in kept]
            if (score := whole[label] or 0) >= least:
                found["summaryScore"] = _probability(score)
            if found:
                scores[name] = found
        answer = {"attributeScores": scores, "languages": request.languages or [detected]}
        return answer | _echo(request, detected)

    async def suggest(self, body: bytes) -> dict[str, Any]:
        """`comments:suggestscore`. Nothing is kept unless the operator named a file for it."""
        request, text = _parse(_Suggest, body)
        if not request.attribute_scores:
            raise _invalid("Missing attribute_scores")
        labels = {
            ATTRIBUTES[name]: scores.summary_score.value
            for name, scores in request.attribute_scores.items()
            if name in ATTRIBUTES and scores.summary_score
        }
        if not all(0 <= value <= 1 for value in labels.values()):
            raise _invalid("A suggested score must be from 0 to 1")
        if self._suggestions and labels and not request.do_not_store:
            row = {"format": 1, "text": text, **labels, "community": request.community_id}
            with self._suggestions.open("ab") as file:
                file.write(to_json(row) + b"\n")
        return {"requestedLanguages": request.languages or []} | _echo(request, language_of(text))

    def _attributes(self, request: _Analyze, detected: str) -> dict[str, _Parameters]:
        """The requested attributes that can be scored."""
        if not request.requested_attributes:
            raise _invalid("Missing requested_attributes", "NO_REQUESTED_ATTRIBUTES")
        languages = dict.fromkeys([*(request.languages or ()), detected])
        foreign = [tag for tag in languages if re.split("[-_]", tag.lower())[0] != "en"]
        attributes = {}
        for name, parameters in request.requested_attributes.items():
            if parameters and parameters.score_type not in (
                None,
                "PROBABILITY",
                "SCORE_TYPE_UNSPECIFIED",
            ):
                raise _invalid(f"Requested score type {parameters.score_type} is not supported")
            known = ATTRIBUTES.get(name) in self._model.labels
            if known and not (foreign and self._model.english_only):
                attributes[name] = parameters or _Parameters()
            elif request.drop_unsupported_attributes:
                continue
            elif not known:
                raise _invalid(f"Unknown requested attribute: {name}")
            else:
                raise _invalid(
                    f"Attribute {name} does not support request languages: {', '.join(foreign)}",
                    "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
                    languageNotSupportedByAttributeError={
                        "attribute": name,
                        "detectedLanguages": [detected],
                    },
                )
        return attributes


def discovery_document(root_url: str) -> dict[str, Any]:
    """What google-api-python-client builds its client from."""
    body = {"$ref": "Body"}
    methods = {
        name: {
            "id": f"commentanalyzer.comments.{name}",
            "path": f"v1alpha1/comments:{name}",
            "httpMethod": "POST",
            "request": body,
            "response": body,
        }
        for name in ("analyze", "suggestscore")
    }
    common = ("key", "alt", "fields", "quotaUser", "prettyPrint")
    return {
        "kind": "discovery#restDescription",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "rootUrl": root_url.rstrip("/") + "/",
        "servicePath": "",
        "parameters": {name: {"type": "any", "location": "query"} for name in common},
        "schemas": {"Body": {"id": "Body", "type": "object"}},
        "resources": {"comments": {"methods": methods}},
    }


def _parse(kind: type[R], body: bytes) -> tuple[R, str]:
    try:
        request = kind.model_validate(wire.parse_json(body.decode()))
    except ValueError as error:
        problem = describe(error) if isinstance(error, ValidationError) else "not valid JSON"
        raise _invalid(f"Invalid JSON payload received: {problem}") from None
    comment = request.comment
    if not comment or not comment.text:
        raise _invalid("Comment must be non-empty.", "COMMENT_EMPTY")
    if len(comment.text.encode()) > MAX_COMMENT_BYTES:
        raise _invalid("Comment text too long.", "COMMENT_TOO_LONG")
    if comment.type == "HTML":
        raise _invalid("Currently, only 'PLAIN_TEXT' comments are supported")
    if comment.type not in (None, "PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"):
        raise _invalid("Unknown text type")
    if request.context and request.context.entries and request.context.article_and_parent_comment:
        raise _invalid("Context can have either entries or article_and_parent_comment, not both")
    return request, comment.text


def _invalid(message: str, kind: str = "INVALID_REQUEST", **details: Any) -> RequestError:
    return RequestError(400, message, errorType=kind, **details)


def _probability(value: float) -> dict[str, Any]:
    return {"value": value, "type": "PROBABILITY"}


def _echo(request: _Request, detected: str) -> dict[str, Any]:
    token = {"clientToken": request.client_token} if request.client_token else {}
    return {"detectedLanguages": [detected], **token}


def _utf16_bounds(sentences: list[str]) -> Iterator[dict[str, int]]:
    end = 0
    for sentence in sentences:
        begin, end = end, end + len(sentence.encode("utf-16-le")) // 2
        yield {"begin": begin, "end": end}
