"""Choose which words to edit, in attempts that each go further than the last."""

from collections.abc import Iterator
from typing import NamedTuple

from unbarb_neutralizer.languages.en.lexicon import blame, parts_of_speech
from unbarb_neutralizer.languages.en.repair import Swap
from unbarb_neutralizer.matching.draft import Change, edits_text
from unbarb_neutralizer.matching.reading import Reading, allowed_word_removals
from unbarb_shared.records import Edit
from unbarb_shared.text.vocabulary import charged, is_common

_MOST_GUESSES = 2
_LEAST_SUSPECT_BLAME = 0.25
_RARE_WORD_BLAME = 0.3


class Attempt(NamedTuple):
    """The changes to make, and which of each rule's replacements to use."""

    changes: list[Change]
    choice: int
    allowed_word_removals: list[Swap]


class Rewrite(NamedTuple):
    """A candidate, and the text by which the classifier should judge it."""

    edits: list[Edit]
    output: str
    to_check: str


def attempts(reading: Reading) -> Iterator[Attempt]:
    """Strong words; mild words too; the rules' second choices; then words that no rule lists."""
    yield _attempt(reading.strong_changes)
    changes = reading.with_mild_rules.changes()
    yield _attempt(changes)
    yield _attempt(changes, choice=1)
    guesses = (_changes_without(reading, index) for index in _suspects(reading))
    yield from map(_attempt, [guess for guess in guesses if guess != changes][:_MOST_GUESSES])


def _attempt(changes: list[Change], choice: int = 0) -> Attempt:
    return Attempt(list(filter(edits_text, changes)), choice, allowed_word_removals(changes))


def _suspects(reading: Reading) -> list[int]:
    """Words that no rule lists and that may drive the score, likeliest first."""

    def suspicion(index: int) -> float:
        plain = reading.words[index].plain
        is_odd = plain in charged() or (not is_common(plain) and reading.written(index).islower())
        return max(blame().get(plain, 0), _RARE_WORD_BLAME if is_odd else 0)

    verbs = parts_of_speech()["verb"]  # dropping one changes what is claimed
    suspects = [
        index
        for index in filter(reading.is_editable, reading.with_mild_rules.unclaimed())
        if reading.words[index].plain not in verbs and suspicion(index) >= _LEAST_SUSPECT_BLAME
    ]
    return sorted(suspects, key=suspicion, reverse=True)[: 2 * _MOST_GUESSES]


def _changes_without(reading: Reading, index: int) -> list[Change]:
    is_adjective = reading.words[index].plain in parts_of_speech()["adjective"]
    draft = reading.with_mild_rules.supposing(index, "<adjective>" if is_adjective else "<word>")
    return draft.apply([reading.rulebook.unlisted]).changes()
