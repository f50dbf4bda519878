"""Apply passes of rules to a post's words."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from unbarb_neutralizer.languages.en.fluency import REACH, natural
from unbarb_neutralizer.matching.rulebook import Entry, Pass
from unbarb_neutralizer.matching.syntax import KEEP, MOST_ITEMS, VERDICTS, Rule
from unbarb_neutralizer.matching.words import EDGE
from unbarb_shared.text import Token

_MOST_SWEEPS = 8
_MARGIN = [EDGE] * MOST_ITEMS
_SETTLED = [-1] * MOST_ITEMS


class Change(NamedTuple):
    """A rule's claim on `words[first:last]`."""

    first: int
    last: int
    rule: Rule


class Draft:
    """A post part-way through its rewriting.

    A dropped word leaves the draft, so later rules see "you idiot" in "you fucking idiot".
    A replaced word stays as context for its neighbours, and cannot be claimed again.
    """

    def __init__(self, words: list[Token]) -> None:
        self.words = words
        self._changes: list[Change] = []
        self._plain = [*_MARGIN, *[word.plain for word in words], *_MARGIN]
        self._origin = [*_SETTLED, *range(len(words)), *_SETTLED]

    def apply(self, passes: Iterable[Pass]) -> Self:
        """Run each pass until it finds nothing more."""
        for rules in passes:
            for _ in range(_MOST_SWEEPS):
                if rules.keys().isdisjoint(self._plain) or not self._sweep(rules):
                    break
        return self

    def supposing(self, indexes: list[int], plain: str) -> "Draft":
        """A copy in which these words read as `plain`."""
        copy = Draft([])
        copy.words, copy._changes = self.words, list(self._changes)
        copy._plain, copy._origin = list(self._plain), list(self._origin)
        for index in indexes:
            copy._plain[self._origin.index(index)] = plain
        return copy

    def unclaimed(self) -> list[int]:
        """The indexes of the words that no rule has claimed."""
        return [index for index in self._origin if index >= 0]

    def changes(self) -> list[Change]:
        """The claims in order. One that spans a dropped word takes its place."""
        outermost: list[Change] = []
        for change in sorted(self._changes, key=lambda change: (change.first, -change.last)):
            if not outermost or change.first >= outermost[-1].last:
                outermost.append(change)
        return outermost

    def _sweep(self, rules: Pass) -> bool:
        plain, origin = self._plain, self._origin
        matches = [
            (entry.order, at, entry)
            for at, word in enumerate(plain)
            if word in rules and origin[at] >= 0 and (entry := self._match(rules[word], at))
        ]
        dropped: set[int] = set()
        for _, at, entry in sorted(matches):
            first, last = at + entry.first, at + entry.last
            if -1 in origin[first:last]:
                continue
            self._changes.append(Change(origin[first], origin[last - 1] + 1, entry.rule))
            origin[first:last] = [-1] * (last - first)
            choice = entry.rule.choices[0]
            if not choice:
                dropped.update(range(first, last))
            elif choice not in VERDICTS:
                replacement = [word.removesuffix(",") for word in choice.lower().split()]
                plain[first:last] = [replacement[0]] * (last - first - 1) + [replacement[-1]]
        if dropped:
            self._plain = [word for at, word in enumerate(plain) if at not in dropped]
            self._origin = [index for at, index in enumerate(origin) if at not in dropped]
        return bool(matches)

    def _match(self, entries: list[Entry], at: int) -> Entry | None:
        plain = self._plain
        for entry in entries:
            for offset, words, wanted in entry.checks:
                if (plain[at + offset] in words) is not wanted:
                    break
            else:
                first, last = at + entry.first, at + entry.last
                if -1 in self._origin[first:last]:
                    continue
                if not entry.rule.guess:
                    return entry
                before, after = plain[first - REACH : first], plain[last : last + REACH]
                if best := natural(before, entry.rule.choices, after)[:1]:
                    return entry._replace(rule=entry.rule._replace(choices=best))
        return None


def edits_text(change: Change) -> bool:
    """False for a claim that only protects its words."""
    return change.rule.choices[0] != KEEP
