"""What a post's words show, whatever its scores: what kind of offence, and where."""

from unbarb_neutralizer.languages.en.grammar import YOU
from unbarb_neutralizer.languages.en.lexicon import blame, parts_of_speech
from unbarb_neutralizer.languages.en.mentions import is_said_of_oneself
from unbarb_neutralizer.matching.draft import Change, edits_text
from unbarb_neutralizer.matching.reading import Reading

INTENSIFIER = "intensifiers.adverb"
"""The rules that drop a word which only adds force."""

_LEAST_BLAME_FOR_SPAN = 0.5
_DISMISSING = ("idioms.dismissal", "words.fuck")


def verdicts(reading: Reading) -> set[str]:
    """The rules' verdicts on words that have no replacement: `!hate`, `!explicit`, `!abuse`."""
    return {change.rule.choices[0] for change in filter(is_verdict, reading.strong_changes)}


def is_verdict(change: Change) -> bool:
    """Whether the rule refuses to let its words be replaced or shown."""
    return change.rule.choices[0] in ("!hate", "!explicit", "!abuse")


def is_slur(change: Change) -> bool:
    """Whether the rule's verdict is `!hate`."""
    return change.rule.choices == ("!hate",)


def is_own(change: Change) -> bool:
    """Whether the rule is the policy's."""
    return change.rule.name.startswith("policy.")


def wishes_harm(change: Change) -> bool:
    """Whether the words threaten someone or tell them to die."""
    return change.rule.name.endswith(".wishing_harm")


def is_explicit(change: Change) -> bool:
    """Whether the words are surely sexual. Other `!explicit` verdicts only fear that they are."""
    is_sure = change.rule.name.endswith(".explicit") or is_own(change)
    return is_sure and change.rule.choices == ("!explicit",)


def is_graver_than_swearing(change: Change) -> bool:
    """Whether the words would be no better behind a mask."""
    is_cruel = change.rule.name.endswith((".cruel", ".abuse"))
    return is_cruel or is_slur(change) or wishes_harm(change) or is_explicit(change)


def is_swearing(change: Change) -> bool:
    """False for a put-down that has no swear word."""
    return not change.rule.name.endswith((".cruel", ".stupid"))


def is_a_name(reading: Reading, change: Change) -> bool:
    """Whether the words could name someone else, as "bastard" can and "shit" cannot."""
    return any(
        reading.words[at].plain in reading.rulebook.names
        and not is_said_of_oneself(reading.words, at)
        for at in range(change.first, change.last)
    )


def is_sexist(change: Change) -> bool:
    """Whether the words most likely stand for a woman, so that they demean even behind a mask."""
    return change.rule.name.endswith(".women")


def is_aimed(reading: Reading, change: Change) -> bool:
    """A guess at whether the words attack someone, for a model that cannot tell."""
    if change.rule.name.startswith("name_calling.") or change.rule.name.endswith(
        (".cruel", ".abuse")
    ):
        return True
    return is_at_you(reading, change)


def is_at_you(reading: Reading, change: Change) -> bool:
    """Whether the words curse the reader, as "fuck you" does."""
    said = [word.plain for word in reading.words[change.first : change.last + 1]]
    return change.rule.name in _DISMISSING and not YOU.isdisjoint(said)


def names_nobody(reading: Reading) -> bool:
    """Whether the post speaks only of things and of its author, so that it has nobody to attack."""
    names, people = parts_of_speech()["name"], reading.rulebook.people
    return not any(
        word.kind == "mention" or word.plain in people or word.plain in names
        for word in reading.words
    )


def is_demeaning(reading: Reading, change: Change) -> bool:
    """Whether the change is to a word that is acted on whatever the scores."""
    words = reading.words[change.first : change.last]
    return any(word.plain in reading.rulebook.demeaning for word in words)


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
