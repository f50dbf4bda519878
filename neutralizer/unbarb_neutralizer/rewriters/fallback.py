"""Mask the swearing for which no substitute reads well."""

from collections.abc import Iterator

from unbarb_neutralizer.languages.en.mentions import is_said_of_people
from unbarb_neutralizer.matching.draft import Change
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.syntax import MASK, Rule
from unbarb_neutralizer.matching.words import FIXED
from unbarb_neutralizer.rewriters.attempts import Rewrite, attempts, suspects
from unbarb_neutralizer.rewriters.replace import replace
from unbarb_neutralizer.screening import INTENSIFIER, is_own, is_swearing, is_verdict
from unbarb_shared.policy import Policy
from unbarb_shared.text import normalize
from unbarb_shared.text.vocabulary import charged

_STEM = 4
_UNLISTED = Rule("unlisted.masked", (), 0, 1, (MASK,))


def with_masks(reading: Reading, policy: Policy, *, unlisted_too: bool) -> Iterator[Rewrite]:
    """The listed words are masked. If that is not enough, so is the likeliest other one."""
    attempt = next(attempts(reading))
    if any(_calls_a_name(reading, change) for change in attempt.changes):
        return
    changes = list(map(_as_mask, attempt.changes))
    if changes and (rewrite := replace(reading, attempt._replace(changes=changes), policy)):
        yield rewrite
    if unlisted_too and (others := _swearing_in_addresses(reading) or _odd_words(reading)[:1]):
        changes += [Change(index, index + 1, _UNLISTED) for index in others]
        if rewrite := replace(reading, attempt._replace(changes=changes), policy):
            yield rewrite


def _calls_a_name(reading: Reading, change: Change) -> bool:
    """Whether a reader would take the mask for a name, as in "those *******"."""
    if change.rule.choices == (MASK,) or is_own(change) or _as_mask(change) is change:
        return False
    words, names = reading.words, reading.rulebook.names
    return any(
        words[at].plain in names and is_said_of_people(words, at)
        for at in range(change.first, change.last)
    )


def _as_mask(change: Change) -> Change:
    """Swearing that only adds force is still dropped, and "stupid" is still reworded."""
    is_mild = not is_swearing(change) and not is_verdict(change)
    is_a_tag = change.rule.name.endswith(".hashtag")
    if change.rule.name == INTENSIFIER or is_own(change) or is_mild or is_a_tag:
        return change
    return change._replace(rule=change.rule._replace(choices=(MASK,)))


def _odd_words(reading: Reading) -> list[int]:
    """Coinages such as "fucky". A word that is only rare may be harmless."""
    stems = [word for word in reading.rulebook.rude if len(word) == _STEM]
    return [
        index
        for index in suspects(reading)
        if (word := reading.words[index].plain) in charged() or any(s in word for s in stems)
    ]


def _swearing_in_addresses(reading: Reading) -> list[int]:
    """Links, handles and code cannot be reworded."""
    rude = reading.rulebook.rude.difference(reading.rulebook.allowed)
    return [
        index
        for index in reading.with_mild_rules.unclaimed()
        if (word := reading.words[index]).inside or word.plain == FIXED
        if not rude.isdisjoint(normalize(reading.written(index)).split())
    ]
