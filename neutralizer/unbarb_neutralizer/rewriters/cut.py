"""Keep the point: drop the abusive sentences or clauses of a post, and mark the cut."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from unbarb_neutralizer.languages.en.clauses import opens_clause, stands_alone
from unbarb_neutralizer.languages.en.repair import Swap
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.words import EDGE
from unbarb_neutralizer.rewriters.attempts import Rewrite, attempts
from unbarb_neutralizer.rewriters.replace import replace
from unbarb_shared.policy import Policy
from unbarb_shared.text import sentences

CUT = "[…]"
_FEWEST_WORDS = 5
_LEAST_SHARE = 0.25
_KEPT_WORDS_FOR_ANOTHER_CUT = 40


class Part(NamedTuple):
    """A sentence, or a clause of one: `words[first:last]`."""

    first: int
    last: int
    text: str


def parts(reading: Reading) -> list[Part]:
    """Each sentence, and the clauses of those that have several."""
    return sorted({part for whole, clauses in _sentences(reading) for part in (whole, *clauses)})


def cut(reading: Reading, abusive: list[Part], policy: Policy) -> Rewrite | None:
    """None unless what is left can stand as a point of its own."""
    words, dropped = reading.words, _dropped(reading, set(abusive))
    total = sum(word.kind == "word" for word in words)
    kept = total - sum(words[index].kind == "word" for index in dropped)
    seen = [index for index, word in enumerate(words) if word.plain != EDGE]
    runs = [list(run) for gone, run in groupby(seen, dropped.__contains__) if gone]
    most_cuts = 1 + kept // _KEPT_WORDS_FOR_ANOTHER_CUT
    if kept < max(_FEWEST_WORDS, _LEAST_SHARE * total) or len(runs) > most_cuts:
        return None
    attempt = next(attempts(reading))
    attempt = attempt._replace(
        changes=[c for c in attempt.changes if dropped.isdisjoint(range(c.first, c.last))],
        allowed_word_removals=[s for s in attempt.allowed_word_removals if s.first not in dropped],
    )
    return replace(reading, attempt, policy, [Swap(r[0], r[-1] + 1, CUT, "cut") for r in runs])


def _dropped(reading: Reading, abusive: set[Part]) -> set[int]:
    """A clause that leans on an abusive one goes with it."""
    dropped: set[int] = set()
    for whole, clauses in _sentences(reading):
        if not abusive.isdisjoint(clauses):
            gone = [
                clause
                for clause in clauses
                if clause in abusive or not stands_alone(reading.words[clause.first : clause.last])
            ]
        else:
            gone = [whole] if whole in abusive else []
        dropped.update(index for part in gone for index in range(part.first, part.last))
    return dropped


def _sentences(reading: Reading) -> Iterator[tuple[Part, list[Part]]]:
    words = reading.words
    starts = [word.start for word in words]

    def part(first: int, last: int) -> Part:
        return Part(first, last, reading.text[words[first].start : words[last - 1].end])

    for start, end in sentences(reading.text):
        first, last = bisect_left(starts, start), bisect_left(starts, end)
        inside = [index for index in range(first, last) if words[index].plain != EDGE]
        if inside:
            first, last = inside[0], inside[-1] + 1
            bounds = [first, *(at for at in inside[1:] if opens_clause(words, at)), last]
            yield part(first, last), [part(*pair) for pair in pairwise(bounds)]
