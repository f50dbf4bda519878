"""Labelled posts, as training and evaluation take them."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass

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

    def rows(self, chosen: NDArray[np.bool_]) -> "Dataset":
        """The chosen rows alone."""
        posts = [self.posts[row] for row in np.flatnonzero(chosen)]
        return Dataset(posts, self.labels, self.targets[chosen], self.weights[chosen])

    def split(self, share: float, seed: int) -> tuple["Dataset", "Dataset"]:
        """Rows to train on, and `share` of each label's rows to validate on.

        Copies of a text fall on one side, and the order of the rows does not matter.
        """
        positive = self.positive
        rarity = np.where(positive, positive.sum(axis=0), len(self) + 1)
        rarest = np.where(positive.any(axis=1), rarity.argmin(axis=1), -1)
        strata: dict[int, set[bytes]] = defaultdict(set)
        keys = [hashlib.sha256(f"{seed} {text}".encode()).digest() for text in self.texts]
        for key, stratum in zip(keys, rarest.tolist(), strict=True):
            strata[stratum].add(key)
        held: set[bytes] = set()
        for stratum in strata.values():
            count = min(len(stratum) - 1, max(1, round(len(stratum) * share)))
            held.update(sorted(stratum)[:count])
        is_held = np.array([key in held for key in keys])
        return self.rows(~is_held), self.rows(is_held)
