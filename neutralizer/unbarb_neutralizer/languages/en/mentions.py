"""Tell a rude word that is reported, denied or part of a name from one that is meant."""

import re

from unbarb_neutralizer.languages.en.grammar import YOU
from unbarb_neutralizer.languages.en.lexicon import parts_of_speech
from unbarb_shared.text import Token


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_REACH = 12
_STOPS = _set(". ! ? <edge>")
_QUOTES = _set("\" '")
_CALLING = _set("call calls called calling labelled labeled nicknamed")
_SAYING = _set(
    "say says said saying yell yells yelled yelling shout shouts shouted shouting scream screams "
    "screamed screaming wrote writes writing written painted sprayed scrawled carved keyed texted "
    "messaged typed typing spamming spammed chanted chanting muttered whispered hissed told "
    "use uses used using hear heard hearing sent commented replied words"
)
_QUOTING = _set("got get gets getting received posted put reads asked bans banned")
"""These report only what stands in quotes."""
_NAMING = _set("word words term terms slur slurs insult insults epithet")
_INTRODUCING = _set("like such as including , : *")
_CONDEMNING = _NAMING | _set("offensive derogatory hurtful racist homophobic transphobic ableist")
_SELF = _set("i we i'm im i'll ill i'd i've we'll we're let's lets me")
_OWN_INTENT = [[who, verb] for who in ("i", "we") for verb in ("would", "will", "can", "could")]
_PASSIVE = _set("was were been being be get gets got getting am i'm im")
_DISOWNING = _set(
    "not never don't dont didn't didnt shouldn't wouldn't stop quit sorry nobody if who anyone"
)
_ASSERTING = _set("is are was were 's should must will need because but what such")
_DETERMINERS = _set("the this that these those some")
_DENIED = re.compile(
    r"(?:^| )(?:you're|youre|ur|he's|she's|they're|i'm|im|we're|are|is|am|was|were|you) "
    r"(?:(?:really|definitely|certainly) )?(?:not|no|aren't|arent|ain't|weren't)"
    r"(?: being)?(?: a| an)?$|(?:he|she) (?:isn't|wasn't)(?: a| an)?$"
    r"|(?:doesn't|not|don't) (?:make|mean|think) (?:you|you're|you are|him|her)(?: a| an)?$"
)
_OF_ONESELF = re.compile(
    r"(?:^| )(?:i'm|im|i am|i was|i feel|i felt|i look|i looked|me feel|i'm feeling)"
    r"(?: (?:so|such|just|really|too|being|like|a|an|bit|of|the|total|complete|absolute))*$"
)
_OF_MANY = re.compile(
    r"(?:^| )(?:these|those|them|you|y'all|yall|all the|(?:bunch|pack|load|full) of|such|are"
    r"|they're)(?: \w+)?$"
)
_OF_ONE = re.compile(
    r"(?:^| )(?:(?:he's|she's|hes|shes|you're|youre|(?:he|she) (?:is|was)|you are)"
    r"(?: \w+)? an?(?: \w+)?|you)$"
)
_OWN_HABIT = re.compile(
    r"(?:^| )(?:i|we|i've|i'll|i'm|im)(?: \w+)? (?:love|like|enjoy|keep|kept|miss|start|started"
    r"|been|gave up|give up)$"
)
_BEING = _set("am was i'm im feel felt look looked been")
_BREAKS = _set(", and but that this these those he she they of with to by at for about")
_WORKS = _set(
    "novel novels book books film films movie movies song songs album albums series musical "
    "podcast read reading reread watch watched watching rewatched listening soundtrack sequel"
)
_TITLES = _set("mr mrs ms miss dr prof professor coach")


def is_reported(words: list[Token], first: int, last: int) -> bool:
    """Whether `words[first:last]` are someone else's, or are spoken of as words."""
    before, after = _before(words, first), [w.plain for w in words[last : last + _REACH]]
    following = [word for word in after if word not in _QUOTES]
    if following[:1] in (["is"], ["was"]) and not _CONDEMNING.isdisjoint(following[1:4]):
        is_named = not _QUOTES.isdisjoint(before[-1:]) or _DETERMINERS.isdisjoint(before[-2:])
        return is_named and "not" not in following[1:3]
    for at in reversed(range(len(before))):
        cue, speaker, between = before[at], before[max(at - 4, 0) : at], before[at + 1 :]
        if cue in _NAMING and set(between) <= {*_QUOTES, *_INTRODUCING}:
            return True
        if cue in _CALLING and _is_disowned(speaker, cue, between) and _is_label(between):
            return True
        is_quoted = between.count('"') % 2 or between.count("'") % 2
        if cue in _QUOTING and is_quoted and between[0] in _QUOTES and YOU.isdisjoint(speaker):
            return True
        stands_alone = not between and not _is_subject_of(following)
        if cue in _SAYING and (is_quoted or stands_alone) and _is_disowned(speaker, cue, []):
            return True
    return False


def is_harmless_use(text: str, words: list[Token], index: int) -> bool:
    """For a mild name such as "idiot": whether it is denied, said of oneself, or in a title."""
    before = " ".join(_before(words, index))
    if _DENIED.search(before) or _OF_ONESELF.search(before):
        after = {word.plain for word in words[index + 1 : index + 4]}
        return after.isdisjoint({"like", "unlike", "as"})  # "I'm not an idiot like you"
    nearby = {word.plain for word in words[max(index - 6, 0) : index + 7]}
    return not _WORKS.isdisjoint(nearby) and is_part_of_a_name(text, words, index)


def is_said_of_oneself(words: list[Token], index: int) -> bool:
    """Whether the author is the one who is called this name."""
    before = _before(words, index)
    start = max((at for at, word in enumerate(before) if word in _SELF), default=None)
    said = [] if start is None else before[start:]
    is_likened = not _BEING.isdisjoint(said[:3]) and len(said) <= _REACH // 2 + 1
    return is_likened and YOU.isdisjoint(said) and _BREAKS.isdisjoint(said)


def is_said_of_people(words: list[Token], index: int) -> bool:
    """Whether a name is plainly given to others, as in "those bastards" or "she is a bitch"."""
    name, before = words[index].plain, " ".join(_before(words, index))
    is_plural = name.endswith("s") and not name.endswith("ss")
    return bool((_OF_MANY if is_plural else _OF_ONE).search(before))


def is_part_of_a_name(text: str, words: list[Token], index: int) -> bool:
    """Whether a word has a capital, as has a word beside it: "Carrie Coon", "The Idiot"."""

    def is_capitalised(at: int) -> bool:
        is_word = 0 <= at < len(words) and words[at].kind == "word" and words[at].plain != "i"
        return is_word and text[words[at].start : words[at].end].istitle()

    before = _before(words, index)
    if not is_capitalised(index) or not YOU.isdisjoint(before[-1:]):
        return False
    has_title = not _TITLES.isdisjoint(word.plain for word in words[max(index - 2, 0) : index])
    is_joined = before[-1:] == ["and"] and is_capitalised(index - 2)
    is_subject = not before and [word.plain for word in words[index + 1 : index + 2]] == ["is"]
    if has_title or is_joined or (is_subject and not words[index].plain.endswith("s")):
        return True
    return is_capitalised(index - 1) or is_capitalised(index + 1)


def _before(words: list[Token], index: int) -> list[str]:
    """The words that lead up to this one in its sentence."""
    plain = [word.plain for word in words[max(index - _REACH, 0) : index]]
    start = max((at + 1 for at, word in enumerate(plain) if word in _STOPS), default=0)
    return plain[start:]


def _is_disowned(speaker: list[str], cue: str, between: list[str]) -> bool:
    """ "I call them that" and "everyone calls you that" are the author's own abuse."""
    if not _DISOWNING.isdisjoint(speaker):
        return True
    if cue == "called" and ("so" in speaker[-2:]):
        return False
    if cue == "called" and not _PASSIVE.isdisjoint(speaker[-2:]):
        return YOU.isdisjoint(speaker)
    is_an_order = not speaker and cue in ("call", "say", "use")
    is_a_riddle = cue == "call" and "what" in speaker and speaker[-1] in YOU
    is_own = not _SELF.isdisjoint(speaker[-2:]) or speaker[-3:-1] in _OWN_INTENT
    is_a_habit = cue == "calling" and _OWN_HABIT.search(" ".join(speaker))
    return not (is_an_order or is_a_riddle or is_own or is_a_habit) and YOU.isdisjoint(between)


def _is_label(between: list[str]) -> bool:
    """Whether these words lead from "called" to what someone was called."""
    has_object = between[-1:] in (["a"], ["an"]) or not parts_of_speech()["plural"].isdisjoint(
        between
    )
    if between[:1] and between[0] in _DETERMINERS and not has_object:
        return False  # "I called the idiot back"
    breaks = _ASSERTING | YOU | _DETERMINERS | _SELF - {"me"}
    return len(between) <= 7 and breaks.isdisjoint(between[1:]) and between[-1:] != [","]


def _is_subject_of(following: list[str]) -> bool:
    verbs = parts_of_speech()["verb"]
    return any(word in verbs or word in _ASSERTING for word in following[:1])
