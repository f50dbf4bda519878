"""A model's scores for a labelled set, and the figures that follow from them."""

import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.evaluation.ranking import Floats, Ranker, Ranking
from unbarb_classifier.models.model import Model
from unbarb_shared.errors import ConfigError
from unbarb_shared.labels import flagging

MEAN = "mean"
INTERVAL = (2.5, 97.5)
"""The percentiles of the resampled figures that bound a figure."""


def shared_labels(model: Model, data: Dataset) -> list[str]:
    """The data's labels that the model scores too."""
    if labels := [label for label in data.labels if label in model.labels]:
        return labels
    raise ConfigError(
        f"{model.version} scores {', '.join(model.labels)}, but the data has "
        f"{', '.join(data.labels)}: match them, as in --label {data.labels[0]}={model.labels[0]}"
    )


def resamples(size: int, draws: int, seed: int) -> Iterator[NDArray[np.intp]]:
    """For each draw of the bootstrap, how many times each of `size` posts is counted."""
    rng = np.random.default_rng(seed)
    return (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(draws))


class Scored:
    """`thresholds` overrides the model's own."""

    def __init__(
        self, model: Model, data: Dataset, thresholds: Mapping[str, float] | None = None
    ) -> None:
        self.model, self.data, self.labels = model, data, shared_labels(model, data)
        self.thresholds = model.thresholds_under(thresholds or {})
        texts = data.texts
        model.score(texts[:1])  # the first call pays for setting up
        started = time.perf_counter()
        self._matrix = matrix = model.matrix(texts)
        self.posts_a_second = len(texts) / (time.perf_counter() - started)
        self.scores: dict[str, Floats] = dict(zip(model.labels, matrix.T, strict=True))
        self.positive = dict(zip(data.labels, data.positive.T, strict=True))
        self.known = dict(zip(data.labels, data.known.T, strict=True))
        self._rankers = {n: Ranker(self.scores[n], self.positive[n]) for n in self.labels}

    @cached_property
    def flagged(self) -> NDArray[np.bool_]:
        """Whether any of the model's labels flags each post."""
        rows = (dict(zip(self.scores, row, strict=True)) for row in self._matrix.tolist())
        return np.array([bool(flagging(scores, self.thresholds)) for scores in rows])

    def ranking(self, label: str, counts: NDArray[Any] | int = 1) -> Ranking:
        """`counts` says how many times each post is counted."""
        return self._rankers[label](self.data.weights * self.known[label] * counts)

    def metrics(self, averaged: Sequence[str], draws: int, seed: int) -> dict[str, dict[str, Any]]:
        """For each label and the mean of `averaged`: each figure, with its 95% interval."""
        countings = chain([1], resamples(len(self.data), draws, seed))
        whole, *others = [self._figures(counts) for counts in countings]
        names = list(whole[0])
        cube = np.array([[list(row.values()) for row in table] for table in (whole, *others)])
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all NaN
            mean = np.nanmean(cube[:, [self.labels.index(n) for n in averaged]], 1, keepdims=True)
            cube = np.concatenate([cube, mean], axis=1)
            bounds = np.nanpercentile(cube[1:] if draws else cube * np.nan, INTERVAL, axis=0)
        return {
            label: {
                name: {"value": cube[0, i, j], "low": bounds[0, i, j], "high": bounds[1, i, j]}
                for j, name in enumerate(names)
            }
            for i, label in enumerate([*self.labels, MEAN])
        }

    def _figures(self, counts: Any) -> list[dict[str, float]]:
        return [self.ranking(n, counts).metrics(self.thresholds[n]) for n in self.labels]

    def worst_mistakes(self, label: str, count: int) -> dict[str, list[tuple[float, str]]]:
        """The most confident false flags and misses, each with its score."""
        scores, positive = self.scores[label], self.positive[label]
        wrong = np.flatnonzero(self.known[label] & ((scores >= self.thresholds[label]) != positive))
        rising = wrong[scores[wrong].argsort()]
        kinds = {"false_flags": rising[~positive[rising]][::-1], "misses": rising[positive[rising]]}
        return {
            kind: [(scores[row], self.data.posts[row].text or "") for row in rows[:count]]
            for kind, rows in kinds.items()
        }
