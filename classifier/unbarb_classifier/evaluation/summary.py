"""What a labelled set or a run's results hold, counted in one pass and in bounded memory."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbarb_classifier.evaluation.ranking import Floats, ratio
from unbarb_shared.records import Record

_NOT_WORDS = re.compile(r"https?://\S+|@\w+")
_WORD = re.compile(r"[^\W\d_]{2,24}(?:'[^\W\d_]+)?")
_MOST_WORDS = 300_000
_MOST_PERIODS = 60


class Share(NamedTuple):
    """Some posts, and how many of them have a label."""

    name: str
    posts: int
    labelled: int


class Summary:
    """`add` each post, then ask."""

    def __init__(self, labels: Iterable[str] = ()) -> None:
        self.labels = dict.fromkeys(labels)
        self.combinations: Counter[tuple[str, ...]] = Counter()
        self.actions: Counter[str] = Counter()
        self._lengths: Counter[tuple[int, bool]] = Counter()
        self._days: Counter[tuple[date, bool]] = Counter()
        self._communities: Counter[tuple[str, bool]] = Counter()
        self._words: Counter[str] = Counter()
        self._label_words: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, post: Record, labels: tuple[str, ...]) -> None:
        """Count a post that has these labels."""
        self.combinations[labels] += 1
        if post.created_at:
            self._days[post.created_at.date(), bool(labels)] += 1
        if post.community:
            self._communities[post.community, bool(labels)] += 1
        if post.text:
            self._lengths[len(post.text).bit_length(), bool(labels)] += 1
            words = set(_WORD.findall(_NOT_WORDS.sub(" ", post.text.lower().replace("’", "'"))))
            for counter in (self._words, *(self._label_words[label] for label in labels)):
                counter.update(words)
            if len(self._words) > _MOST_WORDS:
                self._forget_rare_words()

    def _forget_rare_words(self) -> None:
        self._words = Counter(dict(self._words.most_common(_MOST_WORDS // 2)))
        for counter in self._label_words.values():
            for word in counter.keys() - self._words.keys():
                del counter[word]

    @property
    def posts(self) -> int:
        return self.combinations.total()

    def count(self, label: str) -> int:
        """The posts that have this label."""
        return sum(count for labels, count in self.combinations.items() if label in labels)

    def correlations(self) -> Floats:
        """Pearson's, between each two labels; NaN for a label that never varies."""
        has: NDArray[np.bool_] = np.array(
            [[n in c for n in self.labels] for c in self.combinations]
        )
        covariance = np.atleast_2d(np.cov(has.T, fweights=[*self.combinations.values()], bias=True))
        spread = np.sqrt(covariance.diagonal())
        return ratio(covariance, np.outer(spread, spread))

    def lengths(self) -> list[Share]:
        """By number of characters, in bands that double."""
        bands = [band for band, _ in self._lengths]
        whole = range(min(bands), max(bands) + 1) if self._lengths else ()
        return [_share(f"{1 << band - 1:,}+", self._lengths, band) for band in whole]

    def communities(self, most: int) -> list[Share]:
        """The largest."""
        shares = [_share(n, self._communities, n) for n in {n for n, _ in self._communities}]
        return sorted(shares, key=lambda share: (-share.posts, share.name))[:most]

    def periods(self) -> list[Share]:
        """Equally long runs of days, each named by its first."""
        if not self._days:
            return []
        first, last = min(self._days)[0], max(self._days)[0]
        length = (last - first).days // _MOST_PERIODS + 1
        counts: Counter[tuple[int, bool]] = Counter()
        for (day, labelled), count in self._days.items():
            counts[(day - first).days // length, labelled] += count
        numbers = range((last - first).days // length + 1)
        return [_share(str(first + timedelta(n * length)), counts, n) for n in numbers]

    def telling_words(self, label: str, most: int) -> list[tuple[str, int]]:
        """Words that are common under a label and rare elsewhere, and its posts that hold each."""
        inside = self.count(label)
        outside, found = self.posts - inside, []
        for word, count in self._label_words[label].items():
            others = self._words[word] - count
            lift = (count + 0.5) / (inside + 1) * (outside + 1) / (others + 0.5)
            if count > 2 and lift > 4:
                found.append((math.log(lift) ** 2 * math.sqrt(count), word, count))
        return [entry[1:] for entry in sorted(found, reverse=True)[:most]]


def _share(name: str, counts: Counter[tuple[Any, bool]], key: object) -> Share:
    return Share(name, counts[key, False] + counts[key, True], counts[key, True])
