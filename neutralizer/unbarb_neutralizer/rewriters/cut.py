"""Split a post into sentences and clauses, drop some of them, and mark the cut."""

import re
from bisect import bisect_left
from itertools import groupby, pairwise
from typing import NamedTuple

from unbarb_neutralizer.languages.en.clauses import goes_on, opens_clause, stands_alone
from unbarb_neutralizer.languages.en.repair import Swap
from unbarb_neutralizer.matching.draft import Change
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.words import EDGE
from unbarb_neutralizer.rewriters.attempts import Rewrite, attempts
from unbarb_neutralizer.rewriters.replace import replace
from unbarb_shared.policy import Policy
from unbarb_shared.text import sentences

CUT = "[…]"
_FEWEST_WORDS = 6
_LEAST_SHARE = 0.25
_MOST_WORDS_CUT = 18
"""More is a rant, and what stands beside a rant is seldom civil."""
_SPOKEN_WORD = re.compile(r"(?<!\S)[\"'(\[“‘]*[^\W_][^\s/]*(?!\S)")
"""Hashtags, handles and links make no point."""


class Part(NamedTuple):
    """A sentence, or a clause of one: `words[first:last]`."""

    first: int
    last: int
    text: str

    @property
    def size(self) -> int:
        """How many words it says."""
        return _count_words(self.text)

    def holding(self, changes: list[Change]) -> list[Change]:
        """Those of `changes` that begin in it."""
        return [change for change in changes if self.first <= change.first < self.last]


class Sentence(NamedTuple):
    """`free_clauses` are those that make sense without the others."""

    whole: Part
    clauses: list[Part]
    free_clauses: list[Part]
    sequels: list[Part]
    """The clauses that would carry on any abuse before them."""

    def without(self, abusive: set[Part]) -> list[Part]:
        """What must go. A clause that leans on an abusive one goes with it."""
        if abusive.isdisjoint(self.clauses):
            return [self.whole] if self.whole in abusive else []
        start = min(part.first for part in self.clauses if part in abusive)
        gone = abusive.union(part for part in self.sequels if part.first > start)
        return [part for part in self.clauses if part in gone or part not in self.free_clauses]


def sentences_of(reading: Reading) -> list[Sentence]:
    """The sentences that hold any words or marks."""
    words, found = reading.words, []
    starts = [word.start for word in words]

    def part(first: int, last: int) -> Part:
        return Part(first, last, reading.text[words[first].start : words[last - 1].end])

    for start, end in sentences(reading.text):
        first, last = bisect_left(starts, start), bisect_left(starts, end)
        if inside := [index for index in range(first, last) if words[index].plain != EDGE]:
            first, last = inside[0], inside[-1] + 1
            bounds = [first, *(at for at in inside[1:] if opens_clause(words, at)), last]
            clauses = [part(*pair) for pair in pairwise(bounds)]
            free = [clause for clause in clauses if stands_alone(words[clause.first : clause.last])]
            sequels = [clause for clause in free if goes_on(words[clause.first : clause.last])]
            found.append(Sentence(part(first, last), clauses, free, sequels))
    return found


def is_enough(reading: Reading, kept: list[Part]) -> bool:
    """Whether these parts are long enough to be a point, and are not what is left of a rant."""
    return _is_enough(reading, sum(part.size for part in kept))


def cut(reading: Reading, parts: list[Part], policy: Policy) -> Rewrite | None:
    """The post without these parts. None if too little is left, or they do not lie together."""
    words = reading.words
    dropped = {index for part in parts for index in range(part.first, part.last)}
    kept = _count_words(reading.text) - sum(part.size for part in parts)
    seen = [index for index, word in enumerate(words) if word.plain != EDGE]
    runs = [list(run) for gone, run in groupby(seen, dropped.__contains__) if gone]
    if not _is_enough(reading, kept) or len(runs) > 1:
        return None
    if runs and _is_carried_on(reading, runs[0][-1]):
        return None
    attempt = next(attempts(reading))
    attempt = attempt._replace(
        changes=[c for c in attempt.changes if dropped.isdisjoint(range(c.first, c.last))],
        allowed_word_removals=[s for s in attempt.allowed_word_removals if s.first not in dropped],
    )
    return replace(reading, attempt, policy, [Swap(r[0], r[-1] + 1, CUT, "cut") for r in runs])


def _is_carried_on(reading: Reading, last_cut: int) -> bool:
    """Whether the next sentence is joined to the abuse, as in "[…] And they all know it."."""
    following = (s.whole for s in sentences_of(reading) if s.whole.first > last_cut)
    words = next((reading.words[part.first : part.last] for part in following), [])
    return bool(words) and words[0].plain == "and" and goes_on(words)


def _is_enough(reading: Reading, kept: int) -> bool:
    whole = _count_words(reading.text)
    return kept >= max(_FEWEST_WORDS, _LEAST_SHARE * whole, whole - _MOST_WORDS_CUT)


def _count_words(text: str) -> int:
    return len(_SPOKEN_WORD.findall(text))
