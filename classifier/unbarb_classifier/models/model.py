"""Load a classifier plugin, and hold it to the protocol."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbarb_classifier.language import leading_language, stretches
from unbarb_classifier.models.folder import RUNTIMES, Manifest
from unbarb_classifier.progress import tracked
from unbarb_shared.errors import ModelError, UnbarbError
from unbarb_shared.labels import DEFAULT_THRESHOLD, LABELS, Scores
from unbarb_shared.plugins import Classifier, installed, load_plugin

_DECIMALS = 4
_BATCH = 4096


class Model:
    """A classifier whose answers are checked, rounded, and null for the labels that it lacks."""

    def __init__(self, plugin: Classifier) -> None:
        name = getattr(plugin, "name", type(plugin).__name__)
        if not isinstance(plugin, Classifier):
            raise ModelError(f"{name} needs labels, version, thresholds and score(texts)")
        self.plugin = plugin
        self.labels = tuple(plugin.labels)
        self.version = f"{name}@{plugin.version}"
        self.thresholds = {
            label: float(plugin.thresholds.get(label, DEFAULT_THRESHOLD)) for label in self.labels
        }
        self.english_only = bool(getattr(plugin, "english_only", False))

    def thresholds_under(self, overrides: Mapping[str, float]) -> dict[str, float]:
        """For each of its labels, a policy's threshold or else its own."""
        return {label: overrides.get(label, own) for label, own in self.thresholds.items()}

    def judges(self, language: str) -> bool:
        """Whether it can judge texts in a language such as "de", "hi-Latn" or "und"."""
        if language == "und":
            return True
        if self.english_only:
            return language == "en"
        languages = getattr(self.plugin, "languages", None)
        return languages is None or language in languages

    def score(self, texts: Sequence[str], language: str | None = None) -> list[Scores]:
        """See `Classifier`. With `language`, the texts are scored as that language.

        A model that fails or talks nonsense raises ModelError.
        """
        if language and (score_as := getattr(self.plugin, "score_as", None)):
            return self._ask(score_as, texts, language)
        return self._ask(self.plugin.score, texts)

    def score_and_identify(self, texts: Sequence[str]) -> list[tuple[Scores, str]]:
        """Each text's scores, and the code of its language."""
        found = [stretches(text) for text in texts]
        # The default model routes by the same stretches, which cost as much as its gate.
        by_stretches = getattr(self.plugin, "score_stretches", None)
        scores = self._ask(by_stretches, found) if by_stretches else self.score(texts)
        return list(zip(scores, map(leading_language, found), strict=True))

    def matrix(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """The scores, with a row for each text and a column for each of `labels`."""
        rows = [
            [scores[label] for label in self.labels]
            for start in tracked(range(0, len(texts), _BATCH), "scoring")
            for scores in self.score(texts[start : start + _BATCH])
        ]
        return np.array(rows, np.float64).reshape(len(texts), len(self.labels))

    def _ask(
        self, score: Callable[..., Iterable[Any]], texts: Sequence[Any], *more: str
    ) -> list[Scores]:
        if not texts:
            return []
        try:
            answers = list(score(texts, *more))
        except UnbarbError:
            raise
        except Exception as error:
            # Its message may quote a post, so only the chained exception has it.
            raise ModelError(f"model {self.version} failed with {type(error).__name__}") from error
        if len(answers) != len(texts):
            raise ModelError(f"model {self.version}: {len(answers)} scores for {len(texts)} texts")
        columns = dict.fromkeys(LABELS, [None] * len(answers))
        named = columns | {label: self._checked(answers, label) for label in self.labels}
        return [dict(zip(named, row, strict=True)) for row in zip(*named.values(), strict=True)]

    def _checked(self, answers: list[Any], label: str) -> list[Any]:
        try:
            scores = np.fromiter(map(float, map(itemgetter(label), answers)), float)
        except (LookupError, TypeError, ValueError):
            raise ModelError(f"model {self.version} gave no score for {label}") from None
        if len(odd := scores[~((scores >= 0) & (scores <= 1))]):
            raise ModelError(f"model {self.version} gave {odd[0]} for {label}, not 0 to 1")
        return list(scores.round(_DECIMALS).tolist())


def load_model(model: str | Classifier, options: Mapping[str, Any] | None = None) -> Model:
    """Load a plugin by name, `module:Class` or a model folder, or adopt one that is built."""
    if not isinstance(model, str):
        return Model(model)
    is_folder = os.path.isdir(model) and model not in installed("classifier")
    spec = f"{RUNTIMES[Manifest.read(model).runtime]}:{model}" if is_folder else model
    try:
        return Model(load_plugin("classifier", spec, options or {}))
    except UnbarbError:
        raise
    except Exception as error:
        raise ModelError(f"model '{model}' failed to load: {error}") from error
