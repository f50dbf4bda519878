"""`comments:analyze` and `comments:suggestscore`. They run on the scheduler's threads."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple

from pydantic_core import to_json

from unbarb.server.errors import RequestError
from unbarb.server.options import HttpOptions
from unbarb.server.perspective.messages import (
    AnalyzeAnswer,
    AnalyzeRequest,
    AttributeScores,
    CommentAnswer,
    CommentRequest,
    Score,
    SpanScore,
    SuggestAnswer,
    SuggestRequest,
    invalid,
    read_request,
)
from unbarb.server.perspective.names import label_for, language_for
from unbarb_classifier.language import language_of
from unbarb_classifier.models.model import Model
from unbarb_shared.labels import Scores
from unbarb_shared.text import sentences

Method = Literal["analyze", "suggestscore"]
PATHS: dict[Method, str] = {
    "analyze": "/v1alpha1/comments:analyze",
    "suggestscore": "/v1alpha1/comments:suggestscore",
}
_SCORE_TYPES = (None, "PROBABILITY", "SCORE_TYPE_UNSPECIFIED")
_ASKS_FOR_SPANS = re.compile(rb"span_?[Aa]nnotations\W{1,9}true")
_COST_OF_SPANS = 5

_ScoresByLanguage = dict[str | None, dict[str, Scores]]


class Call(NamedTuple):
    """One call, sent alone or in a batch."""

    method: Method
    body: bytes

    @property
    def size(self) -> int:
        """For the scheduler, before the body is parsed. Sentences are scored again, each alone."""
        return len(self.body) * (_COST_OF_SPANS if _ASKS_FOR_SPANS.search(self.body) else 1)


class _Attribute(NamedTuple):
    name: str
    label: str
    least: float


class _Analysis(NamedTuple):
    """A request that is ready to be scored. With no `language`, the model goes by the text."""

    request: AnalyzeRequest
    text: str
    spans: list[str]
    attributes: list[_Attribute]
    language: str | None
    detected: str


class _Suggestion(NamedTuple):
    """`row` is kept as training data, if the operator named a file for that."""

    row: dict[str, Any] | None
    answer: SuggestAnswer


class Methods:
    """Answers many calls at once, so that their texts share the model's batches."""

    def __init__(self, model: Model, options: HttpOptions) -> None:
        self._model = model
        self._drops_unknown = options.drop_unknown_attributes
        self._suggestions = options.suggestions
        if self._suggestions:
            self._suggestions.touch(mode=0o600)

    def answer(self, calls: Sequence[Call | RequestError]) -> list[bytes | RequestError]:
        """The JSON that answers each call, or its refusal."""
        steps = [self._prepare(call) for call in calls]
        scores = self._score([step for step in steps if isinstance(step, _Analysis)])
        # Suggestions are kept last: if scoring fails, every call is tried again.
        return [self._finish(step, scores) for step in steps]

    def _prepare(self, call: Call | RequestError) -> _Analysis | _Suggestion | RequestError:
        if isinstance(call, RequestError):
            return call
        try:
            return self._analysis(call.body) if call.method == "analyze" else _suggestion(call.body)
        except RequestError as refusal:
            return refusal

    def _finish(
        self, step: _Analysis | _Suggestion | RequestError, scores: _ScoresByLanguage
    ) -> bytes | RequestError:
        if isinstance(step, RequestError):
            return step
        if isinstance(step, _Analysis):
            return to_json(_analyzed(step, scores[step.language]))
        if self._suggestions and step.row:
            with self._suggestions.open("ab") as file:
                file.write(to_json(step.row) + b"\n")
        return to_json(step.answer)

    def _analysis(self, body: bytes) -> _Analysis:
        request, text = read_request(AnalyzeRequest, body)
        attributes, detected = self._attributes(request), language_of(text)
        named = {
            tag: code for tag in request.languages or () if (code := language_for(tag)) != "und"
        }
        asked = named or {detected: detected}
        unsupported = [tag for tag, code in asked.items() if not self._model.judges(code)]
        if unsupported and attributes:
            if not request.drop_unsupported_attributes:
                raise _unsupported(attributes[0].name, unsupported, detected)
            attributes = []
        # Detection only chooses among the languages that the caller names.
        language = detected if detected in named.values() else next(iter(named.values()), None)
        bounds = sentences(text) if request.span_annotations else [(0, len(text))]
        spans = [text[start:end] for start, end in bounds]
        return _Analysis(request, text, spans, attributes, language, detected)

    def _attributes(self, request: AnalyzeRequest) -> list[_Attribute]:
        if not request.requested_attributes:
            raise invalid("Missing requested_attributes", "NO_REQUESTED_ATTRIBUTES")
        attributes = []
        for name, parameters in request.requested_attributes.items():
            if parameters and parameters.score_type not in _SCORE_TYPES:
                raise invalid(f"Requested score type {parameters.score_type} is not supported")
            label = label_for(name)
            if label and label in self._model.labels:
                least = parameters.score_threshold if parameters else None
                attributes.append(_Attribute(name, label, least or 0))
            elif not (self._drops_unknown or request.drop_unsupported_attributes):
                raise invalid(f"Unknown requested attribute: {name}")
        return attributes

    def _score(self, analyses: Sequence[_Analysis]) -> _ScoresByLanguage:
        texts: dict[str | None, set[str]] = defaultdict(set)
        for analysis in analyses:
            needed = [analysis.text, *analysis.spans] if analysis.attributes else []
            texts[analysis.language].update(needed)
        return {
            language: dict(zip(own, self._model.score(list(own), language), strict=True))
            for language, own in texts.items()
        }


def _suggestion(body: bytes) -> _Suggestion:
    request, text = read_request(SuggestRequest, body)
    if not request.attribute_scores:
        raise invalid("Missing attribute_scores")
    labels = {
        label: scores.summary_score.value
        for name, scores in request.attribute_scores.items()
        if (label := label_for(name)) and scores.summary_score
    }
    if not all(0 <= value <= 1 for value in labels.values()):
        raise invalid("A suggested score must be from 0 to 1")
    row = {"format": 1, "text": text, **labels, "community": request.community_id}
    return _Suggestion(
        row if labels and not request.do_not_store else None,
        {"requestedLanguages": request.languages or [], **_echo(request, language_of(text))},
    )


def _analyzed(analysis: _Analysis, scores: Mapping[str, Scores]) -> AnalyzeAnswer:
    lengths = (len(span.encode("utf-16-le")) // 2 for span in analysis.spans)
    bounds = list(pairwise(accumulate(lengths, initial=0)))
    attribute_scores = {}
    for name, label, least in analysis.attributes:
        found: AttributeScores = {}
        spans = [
            SpanScore(begin=begin, end=end, score=_probability(score))
            for span, (begin, end) in zip(analysis.spans, bounds, strict=True)
            if (score := scores[span][label] or 0) >= least
        ]
        if spans:
            found["spanScores"] = spans
        if (score := scores[analysis.text][label] or 0) >= least:
            found["summaryScore"] = _probability(score)
        if found:
            attribute_scores[name] = found
    return {
        "attributeScores": attribute_scores,
        "languages": analysis.request.languages or [analysis.detected],
        **_echo(analysis.request, analysis.detected),
    }


def _unsupported(attribute: str, languages: list[str], detected: str) -> RequestError:
    return invalid(
        f"Attribute {attribute} does not support request languages: {', '.join(languages)}",
        "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        languageNotSupportedByAttributeError={
            "attribute": attribute,
            "detectedLanguages": [detected],
        },
    )


def _probability(value: float) -> Score:
    return {"value": float(value), "type": "PROBABILITY"}


def _echo(request: CommentRequest, detected: str) -> CommentAnswer:
    answer = CommentAnswer(detectedLanguages=[detected])
    if request.client_token:
        answer["clientToken"] = request.client_token
    return answer
