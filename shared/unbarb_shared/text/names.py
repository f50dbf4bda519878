"""Find the words in handles, links, email addresses and run-together user names."""

import re

from unbarb_shared.text.spelling import LONGEST, respell, split_words
from unbarb_shared.text.vocabulary import SHORT_WORDS, charged, ranks

_SCAFFOLDING = re.compile(
    r"^https?:[\\/]+(?:www\.)?|^www\.|^/?[ur]/|%[0-9a-f]{2}|\.[a-z]{2,4}(?=[\\/?#]|$)", re.I
)
_RUN = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
_PADDING = re.compile(r"^x{2,}|x{2,}$", re.I)
_SAYS_NOTHING = frozenset({"user"})


def words_in_address(written: str) -> tuple[str, ...]:
    """The words of a handle, link or email address, without its numbers and random codes."""
    runs = _RUN.findall(_SCAFFOLDING.sub(" ", written))
    return tuple(word for run in runs for word in _words_in_run(run) if word not in _SAYS_NOTHING)


def _words_in_run(run: str) -> list[str]:
    if len(run) > LONGEST:
        return [run.lower()]
    lower = run.lower()
    if _is_word(lower):
        return [lower]
    reading = [word for _, word in respell(lower, maybe_name=run.istitle()) or ()]
    if reading and (run.isalpha() or any(word in charged() for word in reading)):
        return reading
    if name := split_name(run):
        return [word for _, word in name]
    humps = [hump.lower() for hump in _HUMP.findall(run)]
    is_code = len(run) < 3 * len(humps)
    return [] if is_code else [hump for hump in humps if len(hump) > 3 or _is_word(hump)]


def split_name(cased: str) -> list[tuple[int, str]] | None:
    """Read a name such as `xXBigFanXx` or `bigfan99`, if it is made of several known words."""
    reading: list[tuple[int, str]] = []
    for hump in _HUMP.finditer(_PADDING.sub(lambda padding: "_" * len(padding[0]), cased)):
        letters = hump[0].lower()
        words = [(len(letters), letters)] if _is_word(letters) else split_words(letters)
        if not words:
            return None
        reading += [(hump.start() + end, word) for end, word in words]
    if not reading or (len(reading) == 1 and reading[0][1] not in charged()):
        return None
    return [*reading[:-1], (len(cased), reading[-1][1])]


def _is_word(lower: str) -> bool:
    return lower in SHORT_WORDS if len(lower) < 3 else lower in ranks()
