"""The `mask` mode."""

from unbarb_neutralizer.languages.en.grammar import VOWEL
from unbarb_neutralizer.languages.en.repair import Swap
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.rulebook import CITED
from unbarb_neutralizer.rewriters.attempts import Attempt, Rewrite
from unbarb_shared.policy import Policy
from unbarb_shared.records import Edit, apply_edits


def mask(reading: Reading, attempt: Attempt, policy: Policy) -> Rewrite:
    """The classifier reads through masks, so it judges the text without the masked words."""
    edits, removals = [], list(attempt.allowed_word_removals)
    for change in attempt.changes:
        for index in reading.offending_words(change):
            word, stars = reading.words[index], masked(reading, index, policy)
            rule = change.rule.name
            edits.append(Edit(start=word.start, end=word.end, replacement=stars, rule=rule))
            removals.append(Swap(index, index + 1, "", rule))
    return Rewrite(edits, apply_edits(reading.text, edits), reading.text_after(removals))


def masked(reading: Reading, index: int, policy: Policy) -> str:
    """A word with its letters hidden. A cited slur is always hidden whole."""
    written = reading.written(index)
    if policy.mask == "whole" or len(written) < 3 or CITED in written:
        return "*" * len(written)
    if "*" in written:
        return written
    vowel = VOWEL.search(written, 1)
    hidden = vowel.start() if vowel else 1
    return f"{written[:hidden]}*{written[hidden + 1 :]}"
