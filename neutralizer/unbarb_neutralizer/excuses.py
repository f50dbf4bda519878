"""Judge a flagged post again without the words that are excused: allowed, cited or harmless."""

from unbarb_neutralizer import grounds, screening
from unbarb_neutralizer.case import Case
from unbarb_neutralizer.grounds import Ground
from unbarb_neutralizer.languages.en.repair import Swap
from unbarb_neutralizer.matching.draft import edits_text
from unbarb_neutralizer.matching.reading import Reading, allowed_word_removals
from unbarb_neutralizer.matching.rulebook import ALLOWED
from unbarb_neutralizer.matching.syntax import MASK, VERDICTS
from unbarb_neutralizer.scoring import Asking
from unbarb_neutralizer.watchlist import Watchlist
from unbarb_shared.labels import ATTACKS, ScoreMap

_REACH = 4


def scores_that_count(case: Case) -> Asking[ScoreMap]:
    """The scores of the rest of the post. An attack that is made with an allowed word stands."""
    reading = case.reading
    cited = [Swap(c.first, c.last, "", MASK) for c in case.changes if c.rule.choices == (MASK,)]
    removals = allowed_word_removals(reading.strong_changes) + cited
    if not removals or not case.labels:
        return case.scores
    [rest] = yield from case.score(f"{reading.text_after(removals)} {case.prose.addresses}")
    standing = set(ATTACKS if aims_allowed_word(reading) else ())
    if cited:
        standing.add("obscene")  # the words are no attack, but they are still to be masked
    return {
        label: whole if whole is None or label in standing else min(whole, rest.get(label) or 0)
        for label, whole in case.scores.items()
    }


def aims_allowed_word(reading: Reading) -> bool:
    """Whether a person is named close to an allowed word."""
    for first, last, rule in reading.strong_changes:
        if rule.name == ALLOWED:
            for index in range(max(first - _REACH, 0), min(last + _REACH, len(reading.words))):
                word = reading.words[index]
                is_name = index >= last and reading.written(index).istitle() and word.plain != "i"
                if is_name or word.kind == "mention" or word.plain in reading.rulebook.people:
                    return True
    return False


def abuse_by_allowed_word(case: Case, without_allowed: Watchlist) -> Ground | None:
    """What the built-in rules hold against the use that the post makes of an allowed word."""
    words = case.reading.words
    allowed = {
        at
        for first, last, rule in case.reading.strong_changes
        if rule.name == ALLOWED
        for at in range(words[first].start, words[last - 1].end)
    }
    if not allowed:
        return None
    reading = without_allowed.read(case.reading.text)
    for change in reading.strong_changes:
        if any(reading.words[at].start in allowed for at in reading.offending_words(change)):
            if screening.wishes_harm(change):
                return grounds.HARM
            if not case.can_tell_attacks and screening.is_aimed(reading, change):
                return grounds.ATTACK
    return None


def only_swears(case: Case) -> Asking[bool]:
    """Whether the post attacks nobody, and would not be flagged without its swearing."""
    swearing = case.changes
    if not case.labels or case.is_attack or case.is_demeaning:
        return False
    if any(map(screening.is_graver_than_swearing, swearing)):
        return False
    if case.can_tell_attacks:  # then "bloody" and its like are only swearing too
        swearing = list(filter(edits_text, case.reading.with_mild_rules.changes()))
    swaps = [
        Swap(
            first, last, "" if rule.choices[0] in VERDICTS else rule.choices[0].strip("*"), ALLOWED
        )
        for first, last, rule in swearing
    ]
    rest = case.reading.text_after(swaps + allowed_word_removals(case.reading.strong_changes))
    [scores] = yield from case.score(f"{rest} {case.prose.addresses}")
    return not case.flags(scores)
