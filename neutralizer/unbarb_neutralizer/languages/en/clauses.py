"""Where a clause begins, and whether it makes sense without its neighbours."""

from unbarb_shared.text import Token

_PAUSES = frozenset(",;:—")
_JOINING = frozenset("and but so also plus".split())
_SUBJECTS = frozenset(
    "i you u he she they we it you're youre ur he's she's they're it's i'm".split()
)
_LEANING = frozenset(
    "who which whose that when while because since unless until although though if like as than "
    "or with without for to of in on at by from not".split()
)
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
    """False for a scrap, and for a clause such as "if you believe that"."""
    words = [word.plain for word in clause if word.kind == "word" and word.plain not in _JOINING]
    if clause[0].plain == "so" and len(words) < 2 * _FEWEST_WORDS:
        return False  # most often a purpose: "so we can see it"
    is_about_that = words[:1] == ["that"]  # "that line has a typo"
    return len(words) >= _FEWEST_WORDS and (is_about_that or words[0] not in _LEANING)
