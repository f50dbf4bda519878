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
    posts: float
    labelled: float


class Summary:
    """`add` each post, then ask. All but the telling words are counted by weight."""

    def __init__(self, labels: Iterable[str] = ()) -> None:
        self.labels = dict.fromkeys(labels)
        self.weighted = False
        self.combinations: dict[tuple[str, ...], float] = defaultdict(float)
        self.actions: Counter[str] = Counter()
        self._lengths: dict[tuple[int, bool], float] = defaultdict(float)
        self._days: dict[tuple[date, bool], float] = defaultdict(float)
        self._communities: dict[tuple[str, bool], float] = defaultdict(float)
        self._rows = 0
        self._label_rows: Counter[str] = Counter()
        self._words: Counter[str] = Counter()
        self._label_words: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, post: Record, labels: tuple[str, ...], weight: float = 1) -> None:
        """Count a post that has these labels."""
        self.weighted |= weight != 1
        self._rows += 1
        self._label_rows.update(labels)
        self.combinations[labels] += weight
        if post.created_at:
            self._days[post.created_at.date(), bool(labels)] += weight
        if post.community:
            self._communities[post.community, bool(labels)] += weight
        if post.text:
            self._lengths[len(post.text).bit_length(), bool(labels)] += weight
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
    def posts(self) -> float:
        return sum(self.combinations.values())

    def commonest(self, most: int) -> list[tuple[tuple[str, ...], float]]:
        """The sets of labels that most posts have."""
        return sorted(self.combinations.items(), key=lambda item: -item[1])[:most]

    def count(self, label: str) -> float:
        """The posts that have this label."""
        return sum(count for labels, count in self.combinations.items() if label in labels)

    def correlations(self) -> Floats:
        """Pearson's, between each two labels; NaN for a label that never varies."""
        has: NDArray[np.bool_] = np.array(
            [[n in c for n in self.labels] for c in self.combinations]
        )
        covariance = np.atleast_2d(np.cov(has.T, aweights=[*self.combinations.values()], bias=True))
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
        counts: dict[tuple[int, bool], float] = defaultdict(float)
        for (day, labelled), count in self._days.items():
            counts[(day - first).days // length, labelled] += count
        numbers = range((last - first).days // length + 1)
        return [_share(str(first + timedelta(n * length)), counts, n) for n in numbers]

    def telling_words(self, label: str, most: int) -> list[tuple[str, int]]:
        """Words that are common under a label and rare elsewhere, and its posts that hold each."""
        inside = self._label_rows[label]
        outside, found = self._rows - inside, []
        for word, count in self._label_words[label].items():
            others = self._words[word] - count
            lift = (count + 0.5) / (inside + 1) * (outside + 1) / (others + 0.5)
            if count > 2 and lift > 4:
                found.append((math.log(lift) ** 2 * math.sqrt(count), word, count))
        return [entry[1:] for entry in sorted(found, reverse=True)[:most]]


def _share(name: str, counts: dict[tuple[Any, bool], float], key: object) -> Share:
    labelled = counts.get((key, True), 0)
    return Share(name, counts.get((key, False), 0) + labelled, labelled)
