"""The pipeline's interface for Python programs."""

import os
import sys
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from unbarb.frames import results_frame
from unbarb.pipeline.assembly import Pipeline
from unbarb_classifier.explain import explain
from unbarb_classifier.models.model import Model
from unbarb_shared.errors import InputError
from unbarb_shared.labels import Scores
from unbarb_shared.plugins import Classifier, installed
from unbarb_shared.policy import Policy
from unbarb_shared.records import MAX_POST_CHARACTERS, TOO_LONG, Post, Result, well_formed


@dataclass(frozen=True)
class _Recipe:
    """A moderator's arguments. Its copies in other processes are equal by their `key`."""

    model: str | Classifier = field(compare=False)
    policy: Policy = field(compare=False)
    model_options: dict[str, Any] = field(compare=False)
    key: uuid.UUID = field(default_factory=uuid.uuid4)

    def build(self) -> Pipeline:
        return Pipeline(self.model, self.policy, self.model_options)


@lru_cache(maxsize=4)
def _rebuilt(recipe: _Recipe, process: int) -> Pipeline:
    """A pool sends its function again with every task, which must not load the model each time."""
    return recipe.build()


class Moderator:
    """Scores and rewrites texts. It can be shared between threads, pickled and forked.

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
        self._recipe = _Recipe(_anchored(model), policy, dict(model_options or {}))
        # A model's threads do not survive a fork, so each process has a pipeline of its own.
        # The parent's stays referenced, since freeing it would wait for those threads.
        self._pipelines = {os.getpid(): self._recipe.build()}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pipelines": {}}

    @property
    def _pipeline(self) -> Pipeline:
        process = os.getpid()
        if process not in self._pipelines:
            self._pipelines[process] = _rebuilt(self._recipe, process)
        return self._pipelines[process]

    @property
    def model(self) -> Model:
        """The classifier, with its `version` and `labels`."""
        return self._pipeline.model

    @property
    def thresholds(self) -> dict[str, float]:
        """The thresholds in force: the policy's, or else the model's."""
        return self._pipeline.thresholds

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

    def frame(self, texts: Iterable[str | Post | None]) -> Any:
        """A pandas DataFrame of scores and verdicts. A Series gives it its index."""
        return results_frame(self.moderate(texts), self.model.labels, like=texts)


def as_posts(texts: Iterable[object]) -> list[Post]:
    """A post for each text, numbered from 1."""
    return [_as_post(text, number) for number, text in enumerate(_listed(texts), 1)]


def _anchored(model: str | Path | Classifier) -> str | Classifier:
    """Another process may start in another folder."""
    if not isinstance(model, str | Path):
        return model
    is_folder = os.path.isdir(model) and str(model) not in installed("classifier")
    return os.path.abspath(model) if is_folder else str(model)


def _checked(text: object, name: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{name} is {type(text).__name__}, not str")
    if len(text) > MAX_POST_CHARACTERS:
        raise InputError(f"{name}: {TOO_LONG}")
    return well_formed(text)


def _listed(texts: Any) -> list[Any]:
    if isinstance(texts, str | bytes):
        raise TypeError("pass a list of texts, such as [text]")
    if isinstance(texts, Mapping) or len(getattr(texts, "shape", ())) > 1:
        raise TypeError(f"pass one column of the {type(texts).__name__}, such as table['text']")
    return list(texts.to_pylist() if hasattr(type(texts), "to_pylist") else texts)


def _as_post(text: object, number: int) -> Post:
    if isinstance(text, Post):
        return text
    if isinstance(text, str):
        return Post(source="text", id=str(number), text=well_formed(text))
    error = None if _is_missing(text) else f"{type(text).__name__} is not text"
    return Post(source="text", id=str(number), error=error)


def _is_missing(value: object) -> bool:
    """None, any NaN or NaT, or the marker of a library that the caller has imported."""
    markers = (
        getattr(sys.modules.get("pandas"), "NA", None),
        getattr(sys.modules.get("numpy.ma"), "masked", None),
    )
    if value is None or any(value is marker for marker in markers):
        return True
    return not isinstance(value, Iterable) and bool(value != value)
