"""Propose rewrites of a flagged post, the lightest first. The stage has them scored."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from unbarb_neutralizer.draft import Change, Draft, edits_text
from unbarb_neutralizer.lexicon import blame, parts_of_speech
from unbarb_neutralizer.repair import Swap, write_edits
from unbarb_neutralizer.rulebook import ALLOWED, Rulebook
from unbarb_neutralizer.syntax import VERDICTS
from unbarb_neutralizer.words import FIXED, read_words
from unbarb_shared.policy import Policy
from unbarb_shared.records import Edit, apply_edits
from unbarb_shared.text.vocabulary import charged, is_common

_MOST_GUESSES = 2
_SUSPECT_BLAME = 0.25
_SPAN_BLAME = 0.5
_RARE_WORD_BLAME = 0.3
_HOLE = re.compile(
    r"\b(?:a|an|the|my|your|our|their|of|such|very|and|or|but)\s*(?:[.,!?]|$)", re.IGNORECASE
)
_WORD = re.compile(r"(?<![@#&\w])\w+")
_VOWEL = re.compile("[aeiou]", re.IGNORECASE)


class Rewrite(NamedTuple):
    """A candidate, and the text by which the classifier should judge it."""

    edits: list[Edit]
    output: str
    to_check: str


class Rewriter:
    """One flagged post, read by the rules."""

    def __init__(self, text: str, rulebook: Rulebook, policy: Policy) -> None:
        self._text = text
        self._rulebook = rulebook
        self._policy = policy
        self._words = read_words(text, rulebook)
        self._draft = Draft(self._words).apply(rulebook.strong)
        self._strong = self._draft.changes()

    @property
    def verdicts(self) -> set[str]:
        """What the rules say of words that have no replacement: `!hate`, `!explicit`, `!abuse`."""
        return {c.rule.choices[0] for c in self._strong if edits_text(c)}.intersection(VERDICTS)

    def without_allowed_words(self) -> str | None:
        """The text to judge in this one's place, if the policy allows some of its words."""
        swaps = [Swap(*c[:2], "", ALLOWED) for c in self._strong if c.rule.name == ALLOWED]
        return (
            apply_edits(self._text, write_edits(self._text, self._words, swaps)) if swaps else None
        )

    def rewrites(self) -> Iterator[Rewrite]:
        """Each is worked out only once the one before it has failed."""
        seen = {self._text}
        for changes, choice in self._attempts():
            rewrite = self._render(changes, choice)
            if rewrite and rewrite.to_check not in seen:
                seen.add(rewrite.to_check)
                yield rewrite

    def spans(self) -> list[tuple[int, int]]:
        """Where the offence lies, whether or not the post could be rewritten."""
        blamed = blame()
        open_words = set(self._with_mild.unclaimed())
        for change in filter(edits_text, self._with_mild.changes()):
            open_words.update(range(change.first, change.last))
        weights = {i: blamed.get(self._words[i].plain, 0.0) for i in open_words if self._is_open(i)}
        for change in filter(edits_text, self._strong):
            for i in self._offending(change):
                weights[i] = max(weights.get(i, 0), _SPAN_BLAME)
        least = min(_SPAN_BLAME, max(weights.values(), default=0)) or 1
        spans: list[tuple[int, int]] = []
        for i in sorted(i for i, weight in weights.items() if weight >= least):
            start, end = self._words[i][:2]
            if spans and not self._text[spans[-1][1] : start].strip(" "):
                start = spans.pop()[0]
            spans.append((start, end))
        return spans

    @cached_property
    def _with_mild(self) -> Draft:
        return self._draft.apply([self._rulebook.mild])

    def _attempts(self) -> Iterator[tuple[list[Change], int]]:
        yield self._strong, 0
        changes = self._with_mild.changes()
        yield changes, 0
        yield changes, 1
        guesses = (self._guess(index) for index in self._suspects())
        for guess in [guess for guess in guesses if guess != changes][:_MOST_GUESSES]:
            yield guess, 0

    def _suspects(self) -> list[int]:
        """Words that no rule lists and that may drive the score, likeliest first."""

        def suspicion(index: int) -> float:
            plain = self._words[index].plain
            odd = plain in charged() or (not is_common(plain) and self._written(index).islower())
            return max(blame().get(plain, 0), _RARE_WORD_BLAME * odd)

        suspects = [i for i in self._with_mild.unclaimed() if self._is_open(i)]
        verbs = parts_of_speech()["verb"]  # dropping one changes what is claimed
        suspects = [i for i in suspects if self._words[i].plain not in verbs]
        suspects = [i for i in suspects if suspicion(i) >= _SUSPECT_BLAME]
        return sorted(suspects, key=suspicion, reverse=True)[: 2 * _MOST_GUESSES]

    def _guess(self, index: int) -> list[Change]:
        plain = self._words[index].plain
        part = "adjective" if plain in parts_of_speech()["adjective"] else "word"
        return (
            self._with_mild.supposing(index, f"<{part}>").apply([self._rulebook.unlisted]).changes()
        )

    def _is_open(self, index: int) -> bool:
        word = self._words[index]
        return (
            word.kind == "word"
            and word.plain != FIXED
            and word.plain not in self._rulebook.identities
        )

    def _written(self, index: int) -> str:
        return self._text[self._words[index].start : self._words[index].end]

    def _offending(self, change: Change) -> list[int]:
        """The rude words of a phrase, or all its words if it is rude only as a whole."""
        inside = [i for i in range(change.first, change.last) if self._words[i].kind == "word"]
        rude = [i for i in inside if self._words[i].plain in self._rulebook.rude]
        return rude or inside or [change.first]

    def _render(self, changes: list[Change], choice: int) -> Rewrite | None:
        allowed = [Swap(*c[:2], "", ALLOWED) for c in changes if c.rule.name == ALLOWED]
        changes = list(filter(edits_text, changes))
        if not changes:
            return None
        if self._policy.mode == "mask":
            return self._mask(changes, allowed)
        swaps = [swap for change in changes for swap in self._swaps(change, choice)]
        edits = write_edits(self._text, self._words, swaps)
        output = apply_edits(self._text, edits)
        if not self._says_something(output):
            return None
        if self._policy.mode == "substitute" and _holes(output) > _holes(self._text):
            return None
        if not allowed:
            return Rewrite(edits, output, output)
        unseen = write_edits(self._text, self._words, sorted(swaps + allowed))
        return Rewrite(edits, output, apply_edits(self._text, unseen))

    def _swaps(self, change: Change, choice: int) -> list[Swap]:
        choices, name = change.rule.choices, change.rule.name
        said = choices[min(choice, len(choices) - 1)]
        if said and (self._policy.mode == "remove" or said in VERDICTS):
            return [Swap(i, i + 1, "", name) for i in self._offending(change)]
        return [Swap(change.first, change.last, said, name)]

    def _says_something(self, output: str) -> bool:
        """False when the post was nothing but abuse."""
        return any(word.lower() not in self._rulebook.filler for word in _WORD.findall(output))

    def _mask(self, changes: list[Change], allowed: list[Swap]) -> Rewrite:
        """The classifier reads through masks, so it judges the text without the masked words."""
        masked = [(i, change.rule.name) for change in changes for i in self._offending(change)]
        edits = [
            Edit(
                start=self._words[i].start,
                end=self._words[i].end,
                replacement=self._stars(i),
                rule=rule,
            )
            for i, rule in masked
        ]
        unseen = sorted([Swap(i, i + 1, "", rule) for i, rule in masked] + allowed)
        remainder = apply_edits(self._text, write_edits(self._text, self._words, unseen))
        return Rewrite(edits, apply_edits(self._text, edits), remainder)

    def _stars(self, index: int) -> str:
        written = self._written(index)
        if self._policy.mask == "whole" or len(written) < 3:
            return "*" * len(written)
        if "*" in written:
            return written
        vowel = _VOWEL.search(written, 1)
        hidden = vowel.start() if vowel else 1
        return f"{written[:hidden]}*{written[hidden + 1 :]}"


def _holes(text: str) -> int:
    """How many words are left waiting for another, as in "a piece of."."""
    return len(_HOLE.findall(text))
