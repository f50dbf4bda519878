"""The `substitute` and `remove` modes."""

import re
from collections.abc import Sequence

from unbarb_neutralizer.languages.en.repair import Swap
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.syntax import MASK, VERDICTS
from unbarb_neutralizer.rewriters.attempts import Attempt, Rewrite
from unbarb_neutralizer.rewriters.mask import masked
from unbarb_shared.policy import Policy
from unbarb_shared.records import apply_edits

_WORD = re.compile(r"(?<![@#&\w])\w+")


def replace(
    reading: Reading, attempt: Attempt, policy: Policy, cuts: Sequence[Swap] = ()
) -> Rewrite | None:
    """None if the post was nothing but abuse, or if a substitution breaks its sentence."""
    text, swaps, masks = reading.text, list(cuts), []
    for change in attempt.changes:
        choices, name = change.rule.choices, change.rule.name
        said = choices[min(attempt.choice, len(choices) - 1)]
        rude = reading.offending_words(change)
        if said == MASK:
            masks += [Swap(at, at + 1, masked(reading, at, policy), name) for at in rude]
        elif said and (policy.mode == "remove" or said in VERDICTS):
            swaps += [Swap(at, at + 1, "", name) for at in rude]
        else:
            swaps.append(Swap(change.first, change.last, said, name))
    edits = reading.edits_for(sorted(swaps + masks))
    output = apply_edits(text, edits)
    shows_a_mask = masks and "*" in output  # a masked hashtag goes whole
    if not shows_a_mask and reading.rulebook.filler.issuperset(_WORD.findall(output.lower())):
        return None
    if policy.mode == "substitute" and reading.leaves_a_hole(output):
        return None
    # The classifier reads through masks, and knows nothing of the mark of a cut.
    hidden = [swap._replace(text="") for swap in (*masks, *cuts)] + attempt.allowed_word_removals
    to_check = reading.text_after(swaps[len(cuts) :] + hidden) if hidden else output
    return Rewrite(edits, output, to_check)
