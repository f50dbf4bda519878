"""What further training changed: on the user's held-out posts, and in what the default knew."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbarb_classifier.evaluation.ranking import Floats, Ranker
from unbarb_classifier.evaluation.scored import Scored
from unbarb_classifier.evaluation.thresholds import FEWEST_POSTS
from unbarb_classifier.models.by_language import CASCADES, ByLanguage
from unbarb_classifier.models.model import Model
from unbarb_classifier.training.rehearsal import kept_back
from unbarb_shared.labels import SELF_HARM, flagging

_MOST_AUC_LOST = 0.05
_GRAVE = ("threat", "identity_hate", "sexual", SELF_HARM)
"""A community may well allow rudeness, so only these must be kept."""
_SURELY, _SURELY_NOT = 0.9, 0.05
_MOST_FORGOTTEN = 0.1


class Pair(NamedTuple):
    """One figure, for the model that training started from and for the new one."""

    before: float
    after: float


class LabelChange(NamedTuple):
    """Misses and false flags are counted by weight, at each model's own threshold."""

    posts: int
    positives: int
    missed: Pair
    false_flags: Pair
    auc: Pair


class Kept(NamedTuple):
    """Posts of one kind that the default model is sure of, and how many a model judges alike."""

    kind: str
    posts: int
    agreed: Pair


class Change(NamedTuple):
    """`mended` and `broken` count posts that only the new model, or only the old, gets right."""

    start: str
    labels: dict[str, LabelChange]
    mistakes: Pair
    mended: int
    broken: int
    kept: list[Kept]
    unlabelled_flagged: Pair | None
    """The share of some unlabelled posts, if any were given."""

    @property
    def could_be_chance(self) -> bool:
        """By McNemar's test, at 5%."""
        return abs(self.mended - self.broken) - 1 < 1.96 * math.sqrt(self.mended + self.broken)

    @property
    def faults(self) -> list[str]:
        """Each way in which the new model is worse."""
        found = []
        if self.mistakes.after > self.mistakes.before:
            found.append("it makes more mistakes on the held-out posts")
        for name, (posts, positives, _, _, auc) in self.labels.items():
            is_measured = min(positives, posts - positives) >= FEWEST_POSTS
            if is_measured and auc.after < auc.before - _MOST_AUC_LOST:
                found.append(f"its AUC for {name} fell from {auc.before:.2f} to {auc.after:.2f}")
        for kind, posts, agreed in self.kept:
            if agreed.after < min(agreed.before, (1 - _MOST_FORGOTTEN) * posts - 1):
                found.append(f"it misjudges {posts - agreed.after} of {posts} known {kind} posts")
        return found


def compare(start: Model, after: Scored, unlabelled: Sequence[str]) -> Change:
    """A label that the start lacks counts as never raised by it."""
    data = after.data
    old = dict(zip(start.labels, start.matrix(data.texts).T, strict=True))
    weights = data.weights / data.weights.mean()
    labels, is_wrong = {}, np.zeros((2, len(data)), bool)
    for label in after.labels:
        known, positive = after.known[label], after.positive[label]
        scores = old.get(label, np.zeros(len(data))), after.scores[label]
        thresholds = start.thresholds.get(label, 1), after.thresholds[label]
        wrong = ((np.array(scores) >= np.array(thresholds)[:, None]) != positive) & known
        is_wrong |= wrong
        labels[label] = LabelChange(
            int(known.sum()),
            int(positive.sum()),
            _weighed(wrong & positive, weights),
            _weighed(wrong & ~positive, weights),
            Pair(*(Ranker(column, positive)(weights * known).auc for column in scores)),
        )
    was_wrong, is_still = is_wrong
    mended, broken = int((was_wrong & ~is_still).sum()), int((is_still & ~was_wrong).sum())
    kept = _kept(start, after.model)
    flagged = Pair(*(_flagged(m, unlabelled) for m in (start, after.model))) if unlabelled else None
    return Change(start.version, labels, _weighed(is_wrong, weights), mended, broken, kept, flagged)


def _flagged(model: Model, texts: Sequence[str]) -> float:
    return fmean(bool(flagging(scores, model.thresholds)) for scores in model.score(texts))


def _weighed(rows: NDArray[np.bool_], weights: Floats) -> Pair:
    return Pair(*(rows @ weights).round(1).tolist())


def _kept(start: Model, trained: Model) -> list[Kept]:
    """Measured against the default model, so that small losses do not add up unseen."""
    texts = [text for cascade in CASCADES for text in kept_back(cascade)]
    default = Model(ByLanguage())
    sure = default.matrix(texts)
    before = sure if start.version == default.version else start.matrix(texts)
    raised = np.array(
        [
            (scores >= list(model.thresholds.values()))[:, : len(default.labels)]
            for model, scores in ((start, before), (trained, trained.matrix(texts)))
        ]
    )
    kinds = {"harmless": (sure.max(axis=1) < _SURELY_NOT, raised.sum(axis=2) == 0)}
    for label in _GRAVE:
        column = default.labels.index(label)
        kinds[label] = sure[:, column] >= _SURELY, raised[:, :, column]
    return [
        Kept(kind, int(rows.sum()), Pair(*agrees[:, rows].sum(axis=1).tolist()))
        for kind, (rows, agrees) in kinds.items()
    ]
