"""Recognise the endless forms of a listed slur: its plural, a spelling by ear, or a compound."""

import re
from collections.abc import Collection, Iterator

from unbarb_shared.text import Token
from unbarb_shared.text.vocabulary import ranks

NEAR_SLUR = "<nearslur>"
"""An unknown word that is close to a slur. It may be a slip, so it counts only in address."""

_SOUNDS = {"ph": "f", "ck": "k", "q": "k", "x": "ks", "ie": "i", "ey": "i", "y": "i"}
_SPELLING = re.compile("|".join(_SOUNDS))
_WEAK_VOWEL = re.compile(r"(?<=[^aeiou])[aeiou](?=[rt]$)")
_DOUBLED = re.compile(r"(.)\1+")
_GRAVEST = re.compile(r"[nf].gg(?:a|[aeiou][rt])")
"""The slurs that people disguise most, also by a new first letter or by a "k" for the "g"."""
_HARD_G = re.compile(r"[ckqxb]{2,}(?=[aeiou])")
_PLURAL = re.compile(r"(?:[sz]+e)?[sz]+$")
_INFIX = re.compile(r"(?<=...)(?:fucking|fuckin|fuck|shit|ass)(?=...)")
_WRITTEN = re.compile(r"(?<![\w@$/.'’-])[^\W_](?:[^\W_]|[@$]|[!|](?=\w)){3,24}(?![\w@$/])")
_UNLEET = str.maketrans("013456789@$!|", "oieasgtbgasii")
_SHORTEST_BY_EAR = 5
"""A shorter word sounds like a slur too often by chance."""
_SHORTEST_PART = 3


class SlurForms:
    """Reads "frobz", "phrobber", "phr0bb3r" and "frobface" as a listed "frob" or "frobber".

    `parts` are the words that abuse is coined with, such as "face" and "tard". `stems` are
    harmless alone, and hint at a slur when they are joined to a part.
    """

    def __init__(
        self, slurs: Collection[str], parts: Collection[str], stems: Collection[str]
    ) -> None:
        self._slurs = slurs
        self._by_sound = {_sound(slur): slur for slur in sorted(slurs, reverse=True)}
        self._parts = tuple(parts)
        self._coined = {stem + part[stem[-1] == part[0] :] for stem in stems for part in parts}
        self._coined |= {stem + part for stem in stems for part in parts}
        self._tails = {slur[1:] for slur in slurs if _GRAVEST.fullmatch(slur)}
        self._with_a_gap = {gap for slur in slurs if len(slur) > 6 for gap in _gaps(slur)}

    def listed_form(self, word: str) -> str:
        """The slur that a word outside the vocabulary is a form of; else the word itself."""
        if word in ranks() or word in self._slurs or not word.isalpha():
            return word
        single = word[:-1] if word[-1] in "sz" else word
        if single in self._slurs:
            return single
        if single in ranks():
            return word
        if (bare := _PLURAL.sub("", word)) in self._slurs and len(bare) > _SHORTEST_PART:
            return bare
        return self._by_ear(single) or self._by_ear(bare) or self._in_compound(single) or word

    def find(self, text: str) -> Iterator[Token]:
        """The forms that the tokenizer would break up or misread, and the near misses."""
        for written in _WRITTEN.finditer(text):
            is_name = written[0].istitle() and written[0].isalpha()
            if not is_name and (form := self._read(written[0].lower())):
                yield Token(*written.span(), form, "word")

    def _read(self, written: str) -> str | None:
        if written in ranks() or 2 * sum(map(str.isalpha, written)) <= len(written):
            return None
        word = written.translate(_UNLEET)
        if (form := self.listed_form(word)) in self._slurs:
            return form if form != written and len(word) >= _SHORTEST_BY_EAR else None
        if (whole := _INFIX.sub("", word)) in self._slurs:
            return whole
        is_leet = word != written
        return (
            NEAR_SLUR if (is_leet or word not in ranks()) and self._is_near(word, is_leet) else None
        )

    def _is_near(self, word: str, is_leet: bool) -> bool:
        """Leet shows a wish to hide the word, so less likeness is needed."""
        bare = _PLURAL.sub("", word)
        if not self._coined.isdisjoint((word, bare, word.removesuffix("es"))):
            return True
        if bare in ranks() or word[:-1] in ranks():
            return is_leet and len(bare) >= _SHORTEST_BY_EAR and bool(self._by_ear(bare))
        if bare[1:] in self._tails:
            return True
        if _GRAVEST.fullmatch(hardened := _HARD_G.sub("gg", bare)) and hardened in self._slurs:
            return True
        return is_leet and not self._with_a_gap.isdisjoint(_gaps(word))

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


def _gaps(word: str) -> Iterator[str]:
    return (f"{word[:at]}.{word[at + 1 :]}" for at in range(len(word)))


def _sound(word: str) -> str:
    spelled = _SPELLING.sub(lambda letters: _SOUNDS[letters[0]], word)
    return _DOUBLED.sub(lambda run: run[1], _WEAK_VOWEL.sub("e", spelled)).rstrip("sz")
