"""What a post's words show, whatever its scores: slurs, allowed words and offending spans."""

from unbarb_neutralizer.languages.en.lexicon import blame
from unbarb_neutralizer.matching.draft import edits_text
from unbarb_neutralizer.matching.reading import Reading, allowed_word_removals
from unbarb_neutralizer.matching.syntax import VERDICTS

_LEAST_BLAME_FOR_SPAN = 0.5


def verdicts(reading: Reading) -> set[str]:
    """The rules' verdicts on words that have no replacement: `!hate`, `!explicit`, `!abuse`."""
    choices = {change.rule.choices[0] for change in filter(edits_text, reading.strong_changes)}
    return choices.intersection(VERDICTS)


def without_allowed_words(reading: Reading) -> str | None:
    """The text to judge in the post's place, if the policy allows some of its words."""
    removals = allowed_word_removals(reading.strong_changes)
    return reading.text_after(removals) if removals else None


def offending_spans(reading: Reading) -> list[tuple[int, int]]:
    """Where the offence lies, whether or not the post could be rewritten."""
    weights = _blame_by_word(reading)
    # Where no word is clearly to blame, the likeliest is marked, unless it has no blame at all.
    least = min(_LEAST_BLAME_FOR_SPAN, max(weights.values(), default=0)) or 1
    spans: list[tuple[int, int]] = []
    for index in sorted(index for index, weight in weights.items() if weight >= least):
        start, end = reading.words[index][:2]
        if spans and not reading.text[spans[-1][1] : start].strip(" "):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _blame_by_word(reading: Reading) -> dict[int, float]:
    candidates = set(reading.with_mild_rules.unclaimed())
    for change in filter(edits_text, reading.with_mild_rules.changes()):
        candidates.update(range(change.first, change.last))
    blamed = blame()
    weights = {
        index: blamed.get(reading.words[index].plain, 0.0)
        for index in filter(reading.is_editable, candidates)
    }
    for change in filter(edits_text, reading.strong_changes):
        for index in reading.offending_words(change):
            weights[index] = max(weights.get(index, 0), _LEAST_BLAME_FOR_SPAN)
    return weights
