"""The `substitute` and `remove` modes."""

import re

from unbarb_neutralizer.languages.en.repair import Swap
from unbarb_neutralizer.matching.draft import Change
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.syntax import VERDICTS
from unbarb_neutralizer.rewriters.attempts import Attempt, Rewrite
from unbarb_shared.policy import Mode, Policy
from unbarb_shared.records import apply_edits

_WORD = re.compile(r"(?<![@#&\w])\w+")


def replace(reading: Reading, attempt: Attempt, policy: Policy) -> Rewrite | None:
    """None if the post was nothing but abuse, or if a substitution breaks its sentence."""
    text, mode = reading.text, policy.mode
    swaps = [s for change in attempt.changes for s in _swaps(reading, change, attempt.choice, mode)]
    edits = reading.edits_for(swaps)
    output = apply_edits(text, edits)
    if all(word.lower() in reading.rulebook.filler for word in _WORD.findall(output)):
        return None
    if mode == "substitute" and reading.leaves_a_hole(output):
        return None
    hidden = attempt.allowed_word_removals
    return Rewrite(edits, output, reading.text_after(swaps + hidden) if hidden else output)


def _swaps(reading: Reading, change: Change, choice: int, mode: Mode) -> list[Swap]:
    choices, name = change.rule.choices, change.rule.name
    replacement = choices[min(choice, len(choices) - 1)]
    if replacement and (mode == "remove" or replacement in VERDICTS):
        return [Swap(i, i + 1, "", name) for i in reading.offending_words(change)]
    return [Swap(change.first, change.last, replacement, name)]
