"""The pipeline's interface for Python programs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from unbarb.pipeline.assembly import Pipeline
from unbarb_classifier.explain import explain
from unbarb_shared.errors import InputError
from unbarb_shared.labels import Scores
from unbarb_shared.plugins import Classifier
from unbarb_shared.policy import Policy
from unbarb_shared.records import MAX_POST_CHARACTERS, TOO_LONG, Post, Result, well_formed


class Moderator:
    """Scores and rewrites texts. One instance can be shared between threads.

    >>> Moderator().moderate(["Fix the damn build, you idiot."])[0].output
    'Fix the build.'
    """

    def __init__(
        self,
        model: str | Path | Classifier = "default",
        policy: str | Path | Policy | None = None,
        model_options: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(policy, Policy):
            policy = Policy.load(policy) if policy else Policy()
        model = str(model) if isinstance(model, Path) else model
        self._pipeline = Pipeline(model, policy, model_options)
        self.model = self._pipeline.model
        self.thresholds = self._pipeline.thresholds
        """The thresholds in force: the policy's, or else the model's."""

    def score(self, texts: Iterable[str]) -> list[Scores]:
        """One `{label: probability}` for each text."""
        texts = _listed(texts)
        return self.model.score([_checked(text, f"texts[{n}]") for n, text in enumerate(texts)])

    def explain(self, text: str) -> dict[str, Any]:
        """Each word's share of each score, and for a transformer its attention."""
        return explain(self.model, _checked(text, "text"))

    def moderate(self, texts: Iterable[str | Post | None]) -> list[Result]:
        """One `Result` for each text or `Post`, in order."""
        return self._pipeline.moderate(as_posts(texts))


def as_posts(texts: Iterable[object]) -> list[Post]:
    """A post for each text, numbered from 1."""
    return [_as_post(text, number) for number, text in enumerate(_listed(texts), 1)]


def _checked(text: object, name: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{name} is {type(text).__name__}, not str")
    if len(text) > MAX_POST_CHARACTERS:
        raise InputError(f"{name}: {TOO_LONG}")
    return well_formed(text)


def _listed(texts: Iterable[Any]) -> list[Any]:
    if isinstance(texts, str):
        raise TypeError("pass a list of texts, such as [text]")
    return list(texts)


def _as_post(text: object, number: int) -> Post:
    if isinstance(text, Post):
        return text
    if isinstance(text, str):
        return Post(source="text", id=str(number), text=well_formed(text))
    is_missing = text is None or text != text  # pandas marks an empty cell with NaN
    error = None if is_missing else f"{type(text).__name__} is not text"
    return Post(source="text", id=str(number), error=error)
