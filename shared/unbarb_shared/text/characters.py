"""Fold the many ways of writing a letter into one."""

import html
import re
import unicodedata
from functools import lru_cache

_LOOK_ALIKES = {
    "a": "аАαΑɑ",
    "b": "ВьЬвβΒ",
    "c": "сСϲϹς¢",
    "d": "ԁԀ",
    "e": "еЕεΕєЄ",
    "f": "ϝϜғ",
    "g": "ԍԌց",
    "h": "һҺНнΗհ",
    "i": "іІιΙ",
    "j": "јЈϳ",
    "k": "кКκΚ",
    "l": "ӏӀ",
    "m": "мМΜ",
    "n": "ηΝոп",
    "o": "оОοΟσօ",
    "p": "рРρΡ",
    "q": "ԛԚ",
    "r": "г",
    "s": "ѕЅ",
    "t": "тТτΤ",
    "u": "υμս",
    "v": "νѵѴ",
    "w": "ԝԜωѡ",
    "x": "хХχΧ",
    "y": "уУγΥүҮ",
    "z": "Ζ",
    "'": "’‘ʼ´",
    '"': "“”„«»",
    "—": "–―",
    "-": "‐‑",
    "": "\u3164\u115f\u1160\uffa0\u2800🏻🏼🏽🏾🏿",  # blank letters, and skin tones
}
_PLAIN = {char: plain for plain, chars in _LOOK_ALIKES.items() for char in chars}
_STYLED_LATIN = re.compile(r"LATIN .*LETTER (?:SMALL CAPITAL |DOTLESS |SCRIPT )?([A-Z])(?: |$)")
_INVISIBLE = frozenset({"Mn", "Me", "Cf", "Cc", "Cs"})
_ENTITY_OR_CHARACTER = re.compile(r"&(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|amp|lt|gt|quot|apos);|.", re.S)


def fold(text: str) -> tuple[str, list[int], list[int]]:
    """Return `text` in plain lower-case letters, with each one's start and end in `text`."""
    folded, starts, ends = [], [], []
    for unit in _ENTITY_OR_CHARACTER.finditer(text):
        plain = _fold_unit(unit[0])
        folded.append(plain)
        starts += [unit.start()] * len(plain)
        ends += [unit.end()] * len(plain)
        if not plain and ends:
            ends[-1] = unit.end()  # an accent goes wherever its letter goes
    return "".join(folded), starts, ends


@lru_cache(maxsize=8192)
def _fold_unit(unit: str) -> str:
    if unit in _PLAIN:
        return _PLAIN[unit]
    char = html.unescape(unit)
    plain = "".join(map(_fold_character, unicodedata.normalize("NFKD", char)))
    # One character must not become several tokens, as "½" would: they could not be told apart.
    return plain if plain.isalpha() or len(set(plain)) <= 1 else char


def _fold_character(char: str) -> str:
    if char in _PLAIN:
        return _PLAIN[char]
    if unicodedata.category(char) in _INVISIBLE:
        return ""
    if styled := _STYLED_LATIN.search(unicodedata.name(char, "")):
        return styled[1].lower()
    return char.casefold()
