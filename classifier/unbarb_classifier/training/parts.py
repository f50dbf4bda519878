"""Give each step of training its own posts, so that no step is judged on what it has fitted."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.evaluation.thresholds import FEWEST_POSTS
from unbarb_classifier.evaluation.used_posts import Digests
from unbarb_classifier.training.options import TrainingOptions
from unbarb_shared.errors import InputError

_POSTS_HELD_OUT, _SHARE_HELD_OUT = 1000, (0.1, 0.4)
_POSTS_WORTH_A_THRESHOLD = 3 * FEWEST_POSTS
_MOST_WATCHED = 1000


class Parts(NamedTuple):
    """No text is in two of them. `calibration` and `thresholds` may be empty."""

    training: Dataset
    calibration: Dataset
    thresholds: Dataset
    figures: Dataset

    def describe(self) -> str:
        """For the log."""
        sizes = (f"{len(part):,} for {name}" for name, part in self._asdict().items() if part)
        return f"posts: {', '.join(sizes)}"


def divide(
    data: Dataset, settings: TrainingOptions, used_before: Digests, *, calibrates: bool
) -> Parts:
    """Half of the held-out share gives the figures, and a quarter each of the other two steps.

    A part that would be of no use is trained on instead, as are the posts `used_before`.
    """
    free = ~np.isin(data.digests(), used_before)
    share = settings.validation or float(np.clip(_POSTS_HELD_OUT / free.sum(), *_SHARE_HELD_OUT))
    figures = data.held_out(share / 2, settings.seed, free)
    if not figures.any():
        raise InputError("there are too few different posts to hold any out")
    free &= ~figures
    thresholds = data.held_out(share / 4 / (1 - share / 2), settings.seed, free)
    if max(map(data.rows(thresholds).support, data.labels)) < _POSTS_WORTH_A_THRESHOLD:
        thresholds[:] = False
    free &= ~thresholds
    calibration = data.held_out(share / 4 / (1 - share * 3 / 4), settings.seed, free) & calibrates
    training = ~(figures | thresholds | calibration)
    return Parts(*map(data.rows, (training, calibration, thresholds, figures)))


def divide_unlabelled(
    texts: Sequence[str], labelled: Dataset, seed: int
) -> tuple[list[str], list[str]]:
    """Those to rehearse and those to give a figure, in random order, less any that has a label."""
    others = sorted({*texts} - {*labelled.texts})
    random.Random(seed).shuffle(others)
    watched = min(len(others) // 4, _MOST_WATCHED)
    return others[watched:], others[:watched]
