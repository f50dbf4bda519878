"""Where a clause begins, and whether it makes sense without its neighbours."""

import re

from unbarb_neutralizer.languages.en.grammar import HE_OR_SHE, YOU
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
_SCOLDING = re.compile(
    r"(?:you|u) (?:need|have|can|should|must|just) (?:to |just |really )*"
    r"(?:grow|get (?:a|lost|out|help|over)|stop|shut|leave|go|learn|be|quit|know|feel|never)\b"
)
_THEY = frozenset("they them their they're theyre themselves".split())
_POINTING_BACK = frozenset("it it's its that that's thats this".split())
_IRREGULAR = {
    "is": "are", "was": "were", "isn't": "aren't", "wasn't": "weren't", "has": "have",
    "does": "do", "doesn't": "don't", "doesnt": "don't", "goes": "go",
}  # fmt: skip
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


def goes_on(clause: list[Token]) -> bool:
    """Whether a clause that follows abuse carries it on, as "and it shows in every post" does."""
    words = [word.plain for word in clause if word.kind == "word"]
    if _SCOLDING.search(" ".join(words)) or not HE_OR_SHE.isdisjoint(words):
        return True
    if words[:1] == ["and"]:
        return not _THEY.isdisjoint(words) or not _POINTING_BACK.isdisjoint(
            [*words[1:2], words[-1]]
        )
    return False


def agreeing(verb: str, pronoun: str) -> str | None:
    """The form of a singular verb that goes with "I", "you" or "they". None for other words."""
    if verb in _IRREGULAR:
        return None if pronoun == "I" and verb.startswith(("is", "was")) else _IRREGULAR[verb]
    if not any(verb in parts_of_speech()[kind] for kind in ("verb_s", "plural")):  # "lives" is both
        return None
    if verb.endswith("ies") and len(verb) > 4:
        return verb[:-3] + "y"
    return verb[:-2] if verb.endswith(("sses", "shes", "ches", "xes")) else verb[:-1]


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
