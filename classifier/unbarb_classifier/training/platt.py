"""Platt scaling: make a model's scores mean what they say."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression


def platt(
    logits: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]
) -> tuple[list[float], list[float]]:
    """Each label's scale and bias; 1 and 0 where too few rows can tell. NaN is no target."""
    weights = weights / weights.mean()
    lines = [
        _line(column[known], target[known] >= 0.5, weights[known])
        for column, target, known in zip(logits.T, targets.T, ~np.isnan(targets.T), strict=True)
    ]
    return [scale for scale, _ in lines], [bias for _, bias in lines]


def _line(
    logits: NDArray[Any], positive: NDArray[np.bool_], weights: NDArray[Any]
) -> tuple[float, float]:
    counts = np.bincount(positive, minlength=2)
    if counts.min() < 2 or not logits.std():
        return 1.0, 0.0
    # Platt's softened targets keep a small, separable set from asking for an infinite scale.
    target = np.where(positive, (counts[1] + 1) / (counts[1] + 2), 1 / (counts[0] + 2))
    both = np.tile(logits / logits.std(), 2)[:, None], np.repeat([1, 0], len(logits))
    line = LogisticRegression(C=100).fit(*both, np.r_[weights * target, weights * (1 - target)])
    scale = line.coef_.item() / logits.std()
    return (float(scale), line.intercept_.item()) if scale > 0 else (1.0, 0.0)
