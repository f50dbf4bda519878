"""Choose which words to edit, in attempts that each go further than the last."""

from collections.abc import Iterator
from typing import NamedTuple

from unbarb_neutralizer.languages.en.lexicon import blame, parts_of_speech
from unbarb_neutralizer.languages.en.repair import Swap
from unbarb_neutralizer.matching.draft import Change, edits_text
from unbarb_neutralizer.matching.reading import Reading, allowed_word_removals
from unbarb_neutralizer.matching.syntax import Rule
from unbarb_neutralizer.matching.words import enclosing, hashtags
from unbarb_shared.records import Edit
from unbarb_shared.text.vocabulary import charged, is_common, ranks

_MOST_SUSPECTS = 4
_ODD_WORD_BLAME = 0.3
_SHORTEST_INSIDE = 5
_IN_A_HASHTAG = Rule("name_calling.hashtag", (), 0, 1, ("",))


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
    """Strong words; mild words too; the rules' second choices; then names that no rule lists."""
    yield _attempt(reading, reading.strong_changes)
    changes = reading.with_mild_rules.changes()
    if changes != reading.strong_changes:
        yield _attempt(reading, changes)
    if any(change.rule.choices[1:] for change in changes):
        yield _attempt(reading, changes, choice=1)
    if unlisted := suspects(reading)[:_MOST_SUSPECTS]:
        draft = reading.with_mild_rules.supposing(unlisted, "<word>")
        if (more := draft.apply([reading.rulebook.unlisted]).changes()) != changes:
            yield _attempt(reading, more)


def _attempt(reading: Reading, changes: list[Change], choice: int = 0) -> Attempt:
    edits = [*filter(edits_text, changes), *_names_in_hashtags(reading, changes)]
    edits.sort(key=lambda change: change.first)
    return Attempt(edits, choice, allowed_word_removals(changes))


def _names_in_hashtags(reading: Reading, changes: list[Change]) -> Iterator[Change]:
    """A hashtag is a label, so even a mild name in one is thrown at someone."""
    if not (tags := hashtags(reading.text)):
        return
    claimed = {index for change in changes for index in range(change.first, change.last)}
    names = reading.rulebook.names_in_tags
    for index, word in enumerate(reading.words):
        if index in claimed or word.kind != "word" or not enclosing(tags, word.start):
            continue
        is_run_together = word.plain not in ranks() and any(
            len(name) >= _SHORTEST_INSIDE and name in word.plain
            for name in reading.rulebook.strong_names
        )
        if word.plain in names or is_run_together:
            yield Change(index, index + 1, _IN_A_HASHTAG)


def suspects(reading: Reading) -> list[int]:
    """Words that no rule lists and that may drive the score, likeliest first."""
    blamed, verbs, found = blame(), parts_of_speech()["verb"], {}
    for index in filter(reading.is_editable, reading.with_mild_rules.unclaimed()):
        plain = reading.words[index].plain
        suspicion = max(blamed.get(plain, 0), _ODD_WORD_BLAME * _is_odd(reading, index))
        if suspicion >= _ODD_WORD_BLAME and plain not in verbs:
            found[index] = suspicion
    return sorted(found, key=found.__getitem__, reverse=True)


def _is_odd(reading: Reading, index: int) -> bool:
    """Whether a word is seen mostly in abuse, or is rare and no name."""
    plain = reading.words[index].plain
    is_rare = plain.isalpha() and not is_common(plain) and reading.written(index).islower()
    return is_rare or plain in charged()
