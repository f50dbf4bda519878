"""A linear model over TF-IDF of tokens and token pairs.

It is weaker than the reader, but errs on other texts, so a blend of the two beats either.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BUCKETS = 1 << 18
_TOKENS = 1 << 15
"""The first buckets are the tokens themselves; pairs are hashed into the rest."""


class Counts(NamedTuple):
    """A sparse matrix with a row for each window, in row order."""

    rows: NDArray[np.int64]
    buckets: NDArray[np.int64]
    counts: NDArray[np.int64]


def count_ngrams(windows: Sequence[Sequence[int]]) -> Counts:
    """How often each bucket occurs in each window."""
    tokens = np.fromiter(chain.from_iterable(windows), np.int64)
    rows = np.repeat(np.arange(len(windows)), [len(window) for window in windows])
    hashed = ((tokens[:-1] * _TOKENS + tokens[1:]) * 2_654_435_761 >> 16) % (BUCKETS - _TOKENS)
    pairs = (rows[1:] * BUCKETS + _TOKENS + hashed)[rows[1:] == rows[:-1]]
    cells, counts = np.unique(np.concatenate([rows * BUCKETS + tokens, pairs]), return_counts=True)
    return Counts(cells // BUCKETS, cells % BUCKETS, counts)


def tf_idf(counts: Counts, idf: NDArray[np.floating]) -> NDArray[np.float64]:
    """The value of each cell, with each row of unit length."""
    values = (1 + np.log(counts.counts)) * idf[counts.buckets]
    lengths = np.sqrt(np.bincount(counts.rows, values**2))
    return np.asarray(values / lengths[counts.rows])


class NgramModel:
    """Reads the `ngrams.npz` that the recipe writes."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as arrays:
            self._idf, self._weights = arrays["idf"], arrays["weights"]
            self._scale, self._bias = arrays["scale"], arrays["bias"]

    def __call__(self, windows: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """The logits of each window."""
        counts = count_ngrams(windows)
        terms = self._weights[counts.buckets] * tf_idf(counts, self._idf)[:, None]
        sums = np.stack([np.bincount(counts.rows, column) for column in terms.T], axis=1)
        return np.asarray(sums * self._scale + self._bias)
