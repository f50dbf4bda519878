"""Labelled posts, as training and evaluation take them."""

import hashlib
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from unbarb_shared.records import Post


@dataclass(frozen=True)
class Dataset:
    """`targets` has a row for each post and a column for each label; NaN where none was given."""

    posts: list[Post]
    labels: list[str]
    targets: NDArray[np.float32]
    weights: NDArray[np.float64]
    complete_from: float = 0.0
    """A review queue lacks most posts that score below this share of their thresholds."""

    def __len__(self) -> int:
        return len(self.posts)

    @property
    def texts(self) -> list[str]:
        return [post.text or "" for post in self.posts]

    @property
    def known(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.targets)

    @property
    def positive(self) -> NDArray[np.bool_]:
        """A target can be the share of raters who agreed; half of them is enough."""
        return self.targets >= 0.5

    @property
    def relative_weights(self) -> NDArray[np.float32]:
        """As a column whose mean is 1, so that their scale does not change how a model learns."""
        return np.asarray(self.weights / self.weights.mean(), np.float32)[:, None]

    def counts(self, label: str) -> tuple[int, int]:
        """How many different texts have the label, and how many are known to lack it."""
        column, texts = self.labels.index(label), self.texts
        positive, known = self.positive[:, column], self.known[:, column]
        having, lacking = (set(compress(texts, rows)) for rows in (positive, known & ~positive))
        return len(having), len(lacking)

    def support(self, label: str) -> int:
        """The lesser of its `counts`."""
        return min(self.counts(label))

    def rows(self, chosen: NDArray[np.bool_]) -> "Dataset":
        """The chosen rows alone."""
        posts = [self.posts[row] for row in np.flatnonzero(chosen)]
        return replace(
            self, posts=posts, targets=self.targets[chosen], weights=self.weights[chosen]
        )

    def digests(self, seed: int = 0) -> NDArray[np.uint64]:
        """A number for each text, which is the same for its copies."""
        whole = (hashlib.sha256(f"{seed} {text}".encode()).digest() for text in self.texts)
        return np.array([int.from_bytes(digest[:8]) for digest in whole], np.uint64)

    def folds(self, count: int, seed: int) -> NDArray[np.intp]:
        """Each row's fold, from 0 to below `count`. Copies of a text share one."""
        return np.unique(self.digests(seed), return_inverse=True)[1] % count

    def held_out(self, share: float, seed: int, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """`share` of each label's rows, of those that are `among`.

        Copies of a text go together, and the order of the rows does not matter.
        """
        positive, keys = self.positive, self.digests(seed)
        rarity = np.where(positive, positive.sum(axis=0), len(self) + 1)
        rarest = np.where(positive.any(axis=1), rarity.argmin(axis=1), -1)
        is_held = np.zeros(len(self), bool)
        for stratum in np.unique(rarest[among]):
            texts = np.unique(keys[among & (rarest == stratum)])
            count = min(len(texts) - 1, max(1, round(len(texts) * share)))
            is_held |= np.isin(keys, texts[:count])
        return is_held
