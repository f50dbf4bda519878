"""Where a clause begins, and whether it makes sense without its neighbours."""

import re

from unbarb_neutralizer.languages.en.grammar import YOU
from unbarb_neutralizer.languages.en.lexicon import parts_of_speech
from unbarb_shared.text import Token, normalize

_PAUSES = frozenset(",;:—")
_JOINING = frozenset("and but so also plus".split())
_SUBJECTS = frozenset(
    "i you u he she they we it you're youre ur he's she's they're it's i'm".split()
)
_LEANING = frozenset(
    "who which whose that when while because since unless until although though if like as than "
    "or with without for to of in on at by from not".split()
)
_HELPING = frozenset(
    "is are am was were do does did has have had can could will would should must might isn't "
    "aren't wasn't don't doesn't didn't can't won't shouldn't wouldn't couldn't".split()
)
_BRUSH_OFF = frozenset("get go stop quit grow shut".split()) | _HELPING - {"don't", "do"}
_CONTRACTED = ("'s", "'re", "'m", "'ve", "'ll", "'d")
_ADVICE = re.compile(r"(?:you|u) (?:need|have to|can|should|must|just|forgot|missed)\b")
_FEWEST_WORDS = 4


def opens_clause(words: list[Token], index: int) -> bool:
    """True after a comma or a dash, and at "and you" or "but it"."""
    word, before = words[index], words[index - 1]
    if word.kind != "word":
        return False
    if before.end < word.start and (before.plain in _PAUSES or before.plain == "-"):
        return True
    following = words[index + 1].plain if index + 1 < len(words) else ""
    return word.plain in _JOINING and following in _SUBJECTS and before.plain not in _JOINING


def stands_alone(clause: list[Token]) -> bool:
    """False for a scrap, for "if you believe that", and for a remark about the reader."""
    words = [word.plain for word in clause if word.kind == "word" and word.plain not in _JOINING]
    if len(words) < _FEWEST_WORDS * (2 if clause[0].plain == "so" else 1):
        return False  # after "so", most often a purpose: "so we can see it"
    if words[0] in _LEANING and words[0] != "that":  # but "that line has a typo"
        return False
    is_about_you = not YOU.isdisjoint(words) and not _ADVICE.match(" ".join(words))
    opener = words[words[0].endswith("ly")]
    lacks_subject = _is_finite(opener) and not opener.endswith(_CONTRACTED)
    return _has_a_verb(words) and not lacks_subject and not is_about_you


def is_statement(sentence: str) -> bool:
    """False for a question, a brush-off, or a scrap such as "Forty and still single."."""
    said = normalize(sentence).split()
    words = [word for word in said if word[0].isalnum()]
    if len(words) < _FEWEST_WORDS or "?" in said[-2:] or words[0] in _BRUSH_OFF:
        return False
    return _has_a_verb(words)


def _has_a_verb(words: list[str]) -> bool:
    """A plain verb counts only near the start, where it gives an order or follows its subject."""
    is_plain = not parts_of_speech()["verb"].isdisjoint(words[:3]) and words[1] != "to"
    return is_plain or words[0] in _SUBJECTS or any(map(_is_finite, words))


def _is_finite(word: str) -> bool:
    kinds = parts_of_speech()
    is_inflected = word in kinds["verb_s"] or word in kinds["verb_ed"]
    return is_inflected or word in _HELPING or word.endswith(_CONTRACTED)
