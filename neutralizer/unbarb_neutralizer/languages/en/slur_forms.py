"""Recognise the endless forms of a listed slur: its plural, a spelling by ear, or a compound."""

import re
from collections.abc import Collection

from unbarb_shared.text.vocabulary import ranks

_SOUNDS = {"ph": "f", "ck": "k", "q": "k", "x": "ks", "ie": "i", "ey": "i", "y": "i"}
_SPELLING = re.compile("|".join(_SOUNDS))
_WEAK_VOWEL = re.compile(r"(?<=[^aeiou])[aeiou](?=[rt]$)")
_DOUBLED = re.compile(r"(.)\1+")
_SHORTEST_BY_EAR = 5
"""A shorter word sounds like a slur too often by chance."""
_SHORTEST_PART = 3


class SlurForms:
    """Reads "frobz", "phrobber" and "frobface" as a listed "frob" or "frobber".

    `parts` are the words that abuse is coined with, such as "face" and "tard".
    """

    def __init__(self, slurs: Collection[str], parts: Collection[str]) -> None:
        self._slurs = slurs
        self._by_sound = {_sound(slur): slur for slur in sorted(slurs, reverse=True)}
        self._parts = tuple(parts)

    def listed_form(self, word: str) -> str:
        """The slur that a word outside the vocabulary is a form of; else the word itself."""
        if word in ranks() or word in self._slurs or not word.isalpha():
            return word
        single = word[:-1] if word[-1] in "sz" else word
        if single in self._slurs:
            return single
        if single in ranks():
            return word
        return self._by_ear(single) or self._in_compound(single) or word

    def _by_ear(self, word: str) -> str | None:
        sound = _sound(word)
        return self._by_sound.get(sound) if len(sound) >= _SHORTEST_BY_EAR else None

    def _in_compound(self, word: str) -> str | None:
        if not word.startswith(self._parts) and not word.endswith(self._parts):
            return None
        for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
            head, tail = word[:cut], word[cut:]
            if tail in self._parts and head in self._slurs:
                return head
            if head in self._parts and tail in self._slurs:
                return tail
        return None


def _sound(word: str) -> str:
    spelled = _SPELLING.sub(lambda letters: _SOUNDS[letters[0]], word)
    return _DOUBLED.sub(lambda run: run[1], _WEAK_VOWEL.sub("e", spelled)).rstrip("sz")
