"""Choose a label's threshold for a goal."""

from typing import Literal

import numpy as np

from unbarb_classifier.evaluation.ranking import Ranking

Goal = Literal["f1", "precision", "recall", "agreement"]


class Unreachable(Exception):
    """No threshold meets the goal; the message says why."""


def choose_threshold(ranking: Ranking, goal: Goal, wanted: float = 0.0) -> float:
    """For precision, the one that finds most; for recall, the one that flags least."""
    seen = ranking.positives + ranking.negatives > 0
    ranking = Ranking(ranking.scores[seen], ranking.positives[seen], ranking.negatives[seen])
    if not ranking.positives.any() or not ranking.negatives.any():
        raise Unreachable("it needs posts both with and without the label")
    if goal == "precision":
        merit = np.where(ranking.precision >= wanted, ranking.recall, -1)
        if merit.max() < 0:
            raise Unreachable(f"its best precision is {ranking.precision.max():.2f}")
    elif goal == "recall":
        merit = ranking.recall >= wanted - 1e-9
    elif goal == "agreement":
        merit = (ranking.positives - ranking.negatives).cumsum()
    else:
        merit = ranking.f1
    place = int(merit.argmax())
    if ranking.scores[place] == 0:
        raise Unreachable("every post would be flagged")
    return ranking.threshold_below(place)
