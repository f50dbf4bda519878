"""Choose a label's threshold for a goal, and move it only as far as the posts can show."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbarb_classifier.evaluation.ranking import SMALLEST_SCORE, Floats, Ranker, Ranking, ratio
from unbarb_classifier.evaluation.scored import Scored

Figure = Literal["f1", "precision", "recall", "agreement"]

FEWEST_POSTS = 10
"""With a label, and without it."""
_FOLDS = 5
_MOST_FALSE_FLAGS = {"f1": 0.25, "precision": 0.25, "agreement": 0.25, "recall": 0.5}


class Goal(NamedTuple):
    """The best F1 or agreement, or else the `wanted` precision or recall."""

    figure: Figure = "f1"
    wanted: float = 0.0


class Unreachable(Exception):
    """No threshold meets the goal, or the posts cannot show which; the message says why."""


def threshold_for(scored: Scored, label: str, goal: Goal) -> float:
    """The one that all of the posts support."""
    if (posts := scored.data.support(label)) < FEWEST_POSTS:
        having, lacking = scored.data.counts(label)
        raise Unreachable(
            f"it needs {FEWEST_POSTS} different posts with it and {FEWEST_POSTS} without, "
            f"and has {having} and {lacking}"
        )
    current = scored.thresholds[label]
    return choose_threshold(scored.ranking(label), goal, current, posts, _floor(scored, label))


def cross_validated(scored: Scored, label: str, goal: Goal, seed: int) -> dict[str, float]:
    """The figures when each post is judged by a threshold that was chosen without it."""
    folds, current = scored.data.folds(_FOLDS, seed), scored.thresholds[label]
    thresholds = np.full(len(folds), current)
    for fold in range(_FOLDS):
        others = folds != fold
        ranking, posts = scored.ranking(label, others), scored.data.rows(others).support(label)
        try:
            chosen = choose_threshold(ranking, goal, current, posts, _floor(scored, label))
        except Unreachable:
            continue
        thresholds[~others] = chosen
    verdicts = Ranker((scored.scores[label] >= thresholds).astype(float), scored.positive[label])
    figures = verdicts(scored.data.weights * scored.known[label]).metrics(0.5)
    return {name: figures[name] for name in ("precision", "recall", "f1", "accuracy")}


def choose_threshold(
    ranking: Ranking, goal: Goal, current: float, posts: float, floor: float = 0.0
) -> float:
    """`posts` counts those with the label or those without it, whichever are fewer.

    Moving by d in log-odds must gain d² / posts, and d² is at most posts / 4.
    """
    ranking, thresholds = _candidates(ranking, current)
    merit, meets = _merit(ranking, goal)
    cost = (_logit(thresholds) - _logit(np.array(current))) ** 2 / max(posts, 1)
    # A weak ranking has its best F1 where everything is flagged.
    most = _MOST_FALSE_FLAGS[goal.figure]
    floods = (thresholds < current) & (ranking.false_flag_rate > most)
    limits = {
        f"it would flag over {most:.0%} of the posts without the label": floods,
        f"a review queue lacks the posts that score below {floor:.2g}": thresholds < floor,
        "so large a move needs more posts": cost > 1 / 4,
    }
    for why, is_barred in limits.items():
        if not (meets := meets & ~is_barred).any():
            raise Unreachable(why)
    return float(thresholds[np.where(meets, merit - cost, -np.inf).argmax()])


def _logit(scores: Floats) -> Floats:
    scores = scores.clip(SMALLEST_SCORE, 1 - SMALLEST_SCORE)
    return np.log(scores / (1 - scores))


def _floor(scored: Scored, label: str) -> float:
    """Below it a queue has only reported posts, so a lower threshold would seem to cost nothing."""
    return scored.data.complete_from * scored.thresholds[label]


def _candidates(ranking: Ranking, current: float) -> tuple[Ranking, Floats]:
    """A threshold in each gap between scores: the current one, or else midway, for a margin."""
    if not ranking.positives.any() or not ranking.negatives.any():
        raise Unreachable("it needs posts both with and without the label")
    seen = ranking.positives + ranking.negatives > 0
    scores = ranking.scores[seen]
    thresholds = ((scores + np.append(scores[1:], scores[-1])) / 2).round(5)
    columns = [scores, ranking.positives[seen], ranking.negatives[seen]]
    if flagged := (scores >= current).sum():
        thresholds[flagged - 1] = current
        return Ranking(*columns), thresholds
    # Only the current threshold may flag nothing.
    return Ranking(*(np.append(0, column) for column in columns)), np.append(current, thresholds)


def _merit(ranking: Ranking, goal: Goal) -> tuple[Floats, NDArray[np.bool_]]:
    """How good each candidate is, on the scale of F1, and whether it meets the goal."""
    if goal.figure == "precision":
        if not (meets := ranking.precision >= goal.wanted).any():
            raise Unreachable(f"its best precision is {np.nanmax(ranking.precision):.2f}")
        return ranking.recall, meets
    if goal.figure == "recall":
        return 1 - ranking.false_flag_rate, ranking.recall >= goal.wanted - 1e-9
    agreed = (ranking.positives - ranking.negatives).cumsum()
    rarer = min(ranking.positives.sum(), ranking.negatives.sum())
    merit = ranking.f1 if goal.figure == "f1" else ratio(agreed, 2 * rarer)
    return merit, np.ones(len(merit), bool)
