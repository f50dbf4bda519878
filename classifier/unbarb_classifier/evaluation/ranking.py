"""One label's scores against the truth, at every threshold at once.

scikit-learn gives the same figures, but sorts again for each, which a bootstrap cannot afford.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SMALLEST_SCORE = 5e-5
"""Scores have four decimals, so 0 stands for anything below this."""


def ratio(part: NDArray[Any] | float, whole: NDArray[Any] | float) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(np.divide(part, np.where(np.equal(whole, 0), np.nan, whole)))


@dataclass(frozen=True)
class Ranking:
    """Each distinct score, highest first, and the weight of the posts that got it."""

    scores: Floats
    positives: Floats
    negatives: Floats

    @property
    def recall(self) -> Floats:
        """When the posts down to each score are flagged."""
        return ratio(self.positives.cumsum(), self.positives.sum())

    @property
    def precision(self) -> Floats:
        return ratio(self.positives.cumsum(), (self.positives + self.negatives).cumsum())

    @property
    def false_flag_rate(self) -> Floats:
        return ratio(self.negatives.cumsum(), self.negatives.sum())

    @property
    def f1(self) -> Floats:
        flagged = (self.positives + self.negatives).cumsum()
        return ratio(2 * self.positives.cumsum(), flagged + self.positives.sum())

    @property
    def auc(self) -> float:
        above = self.positives.cumsum() - self.positives / 2
        return float(ratio(above @ self.negatives, self.positives.sum() * self.negatives.sum()))

    def metrics(self, threshold: float) -> dict[str, float]:
        """NaN stands for a figure that these posts cannot give."""
        flagged = self.scores >= threshold
        found, false = self.positives[flagged].sum(), self.negatives[flagged].sum()
        positives, total = self.positives.sum(), self.positives.sum() + self.negatives.sum()
        wrong = ratio(false + positives - found, total)
        chance = self.scores.clip(SMALLEST_SCORE, 1 - SMALLEST_SCORE)
        surprise = -(self.positives @ np.log(chance) + self.negatives @ np.log1p(-chance))
        figures: dict[str, Any] = {
            "auc": self.auc,
            "average_precision": ratio(np.nansum(self.positives * self.precision), positives),
            "precision": ratio(found, found + false) if found + false or not positives else 0,
            "recall": ratio(found, positives),
            "f1": ratio(2 * found, found + false + positives),
            "accuracy": 1 - wrong,
            "hamming_loss": wrong,
            "log_loss": ratio(surprise, total),
        }
        return {name: float(figure) for name, figure in figures.items()}


class Ranker:
    """Sorts once, and then ranks under any weights."""

    def __init__(self, scores: Floats, positive: NDArray[np.bool_]) -> None:
        distinct, places = np.unique(-scores, return_inverse=True)
        self._scores, self._cells = -distinct, places * 2 + positive

    def __call__(self, weights: Floats) -> Ranking:
        sums = np.bincount(self._cells, weights, minlength=2 * len(self._scores)).astype(float)
        return Ranking(self._scores, sums[1::2], sums[::2])
