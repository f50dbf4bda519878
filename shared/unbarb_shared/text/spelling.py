"""Read a disguised word (`sh1t`, `f**k`, `idiooot`, `youidiot`) as the word it stands for.

Only unknown words are touched, and only to give known ones.
"""

import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby, islice, product

from unbarb_shared.text.vocabulary import COMMON, SHORT_WORDS, charged, is_common, ranks

Reading = list[tuple[int, str]]
"""The words in a string, each with the index at which it ends."""

LONGEST = 200
_MOST_SPELLINGS = 64
_LONGEST_WORD = 18
_LEET = {
    "0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "t", "8": "b", "9": "g",
    "@": "a", "$": "s", "!": "il", "|": "il", "+": "t", "€": "e", "£": "el",
}  # fmt: skip
_UNLEET = str.maketrans({sign: letters[0] for sign, letters in _LEET.items()})
_QUANTITY = re.compile(r"[$€£+@]?\d+(?:st|nd|rd|th|am|pm|[a-z+$€£])?")
_MASK = re.compile(r"[*#%]")
_STRETCHED = re.compile(r"(.)\1\1")
_ENDING = re.compile(r"(?:s|ed|ing|er)$")
_GLUE = frozenset(("you your youre are the this that off all and what they").split()) | {"u", "ur"}


def respell(written: str, *, maybe_name: bool = False) -> Reading | None:
    """Read a folded, unknown word. A possible name is only changed on strong evidence."""
    if len(written) > LONGEST or _QUANTITY.fullmatch(written):
        return None
    if _MASK.search(written):
        word = _unmask(written.translate(_UNLEET))
        return [(len(written), word)] if word else None
    if not any(map(str.isalpha, written)):
        word = written.translate(_UNLEET)
        return [(len(written), word)] if written[-1] == "$" and word in charged() else None
    disguised = not written.isalpha() or bool(_STRETCHED.search(written))
    may_guess = not maybe_name and len(written) >= 5 and _ENDING.sub("", written) not in ranks()
    if (disguised or may_guess) and (word := _likeliest(_spellings(written))):
        return [(len(written), word)]
    if may_guess and (word := _likeliest(_slips(written))):
        return [(len(written), word)]
    if len(written) < 6:
        return None
    reading = split_words(written)
    if reading and maybe_name and len(reading) < 4:
        words = [word for _, word in reading]
        if _GLUE.isdisjoint(words) and not all(word in charged() for word in words):
            return None
    return reading


def split_words(written: str) -> Reading | None:
    """Split run-together words in the likeliest way, if every part is a common word."""
    letters = written.translate(_UNLEET)
    costs, prefixes = _word_costs()
    best = {0: (0.0, "")}  # for each place: the least cost up to it, and the word that ends there
    for start in range(len(letters)):
        if start not in best:
            continue
        cost, _ = best[start]
        for end in range(start + 1, min(start + _LONGEST_WORD, len(letters)) + 1):
            word = letters[start:end]
            if end - start == 3 and word not in prefixes:
                break
            if word in costs and (end not in best or cost + costs[word] < best[end][0]):
                best[end] = (cost + costs[word], word)
    if (end := len(letters)) not in best:
        return None
    reading = []
    while word := best[end][1]:
        reading.append((end, word))
        end -= len(word)
    return reading[::-1]


@cache
def _word_costs() -> tuple[dict[str, float], set[str]]:
    """Zipf's law prices a word. Short strings occur by chance, so they must be commoner."""
    rank = ranks()
    words = [*islice(rank, COMMON), *(word for word in charged() if len(word) > 4)]
    costs = {
        word: math.log(rank[word] + 1) + 2
        for word in words
        if word in SHORT_WORDS or len(word) > 3 or (len(word) == 3 and rank[word] < 2500)
    }
    return costs, {word[:3] for word in costs}


def _spellings(written: str) -> Iterator[str]:
    """Every way to undo leetspeak and repeated letters."""
    choices = []
    for sign, run in groupby(written):
        lengths = (2, 1) if len(list(run)) > 1 else (1,)
        choices.append([letter * n for letter in _LEET.get(sign, sign) for n in lengths])
    return islice(map("".join, product(*choices)), _MOST_SPELLINGS)


def _slips(written: str) -> Iterator[str]:
    """Two letters swapped, or a stray letter put before a word."""
    for i in range(1, len(written) - 1):
        yield written[:i] + written[i + 1] + written[i] + written[i + 2 :]
    yield written[1:]


def _likeliest(candidates: Iterator[str]) -> str | None:
    known = [word for word in candidates if is_common(word) or word in charged()]
    # People disguise charged words: "asss" is "ass", not "as".
    return min(known, key=lambda w: (w not in charged(), ranks()[w]), default=None)


def _unmask(written: str) -> str | None:
    if not written[0].isalpha() or len(written) > _LONGEST_WORD:
        return None
    pattern = re.compile(".".join(map(re.escape, _MASK.split(written))))
    words = [*charged(), *islice(ranks(), 3000)] if written[-1].isalpha() else charged()
    return next((w for w in words if len(w) == len(written) and pattern.fullmatch(w)), None)
