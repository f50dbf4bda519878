"""Fold the many ways of writing a Latin letter into one, and leave other scripts as they are."""

import html
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

from unbarb_shared.text.vocabulary import charged, is_common

# Unicode's own table of confusables lacks these, or maps them to another letter than people mean.
_LOOK_ALIKES = {
    "a": "ΑД卂ᗩ", "b": "вьЬβ乃ᗷ", "c": "ς匚ᑕ", "d": "∂ᗪ", "e": "εєЄ乇ᗴ", "f": "ƒғ千ᖴ",
    "g": "ﻮᘜ", "h": "нђ卄", "i": "ІΙเ丨", "j": "ןﾌᒍ", "k": "кκҜ", "l": "ӏӀㄥ", "m": "м爪๓ᗰ",
    "n": "ηиภп几ᑎ", "o": "๏ㄖ", "p": "ק卩", "r": "яг尺", "s": "ร丂ᔕ", "t": "тτՇㄒ", "u": "μยㄩ",
    "w": "ωฬ山ᗯ", "x": "χ乂", "y": "ץㄚ", "z": "乙",
}  # fmt: skip
_SIGNS = {
    "c": "¢",
    "'": "’‘ʼ´",
    '"': "“”„«»",
    "—": "–―",
    "-": "‐‑",
    "": "\u3164\u115f\u1160\uffa0\u2800🏻🏼🏽🏾🏿",  # blank letters, and skin tones
}
_LETTER_OF = {char: letter for letter, chars in _LOOK_ALIKES.items() for char in chars}
_PLAIN_SIGN = {char: plain for plain, chars in _SIGNS.items() for char in chars}
_STYLED_LATIN = re.compile(r"LATIN .*LETTER (?:SMALL CAPITAL |DOTLESS |SCRIPT )?([A-Z])(?: |$)")
_INVISIBLE = frozenset({"Mn", "Me", "Cf", "Cc", "Cs"})
_FIRST_FLAG_LETTER = ord("🇦")

OTHER_SCRIPT = r"[\p{L}--\p{Latin}--\p{Common}]"
OTHER_SCRIPT_WORD = regex.compile(rf"(?V1){OTHER_SCRIPT}(?:{OTHER_SCRIPT}|[\p{{M}}ー])*")
_WORD = regex.compile(r"[\p{L}\p{M}\p{Cf}\d]+")
_LATIN = regex.compile(r"\p{Latin}")
_HAS_CHANCE_LOOK_ALIKES = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Han}]")
_UNIT = re.compile(r"&(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|amp|lt|gt|quot|apos);|[🇦-🇿]+|.", re.S)
_NUMBER_IN_ENTITY = re.compile(r"&#0*([0-9]{1,8})[0-9]*")


class Folded(NamedTuple):
    """Plain lower-case text, with the start and end of each of its characters in the original."""

    text: str
    starts: list[int]
    ends: list[int]


def fold(text: str) -> Folded:
    """Undo styles, accents, entities and look-alike letters."""
    text = undo_look_alikes(text)
    foreign = {i for word in OTHER_SCRIPT_WORD.finditer(text) for i in range(*word.span())}
    folded, starts, ends = [], [], []
    for unit in _UNIT.finditer(text):
        plain = unit[0].lower() if unit.start() in foreign else _fold_unit(unit[0])
        folded.append(plain)
        starts += [unit.start()] * len(plain)
        ends += [unit.end()] * len(plain)
        if not plain and ends:
            ends[-1] = unit.end()  # an accent goes wherever its letter goes
    return Folded("".join(folded), starts, ends)


def undo_entities(text: str) -> str:
    """`html.unescape` raises on thousands of digits, and eight are already past every character."""
    return html.unescape(_NUMBER_IN_ENTITY.sub(r"&#\1", text)) if "&" in text else text


def undo_look_alikes(text: str) -> str:
    """`text` at the same length, with Latin letters where another script only imitates them."""
    if not OTHER_SCRIPT_WORD.search(text):
        return text
    return _WORD.sub(lambda word: _as_latin(word[0]), text)


def _as_latin(word: str) -> str:
    imitated = OTHER_SCRIPT_WORD.sub(lambda run: "".join(map(_imitated_letter, run[0])), word)
    if imitated == word or OTHER_SCRIPT_WORD.search(imitated):
        return word
    plain = "".join(map(_fold_unit, imitated))
    latin_letters = len(_LATIN.findall(word))
    if 2 * latin_letters >= len(plain) or plain in charged():
        return imitated
    # Russian "вот" looks like "bot" by chance, so such a word needs more evidence.
    by_chance = not latin_letters and len(plain) < 5 and _HAS_CHANCE_LOOK_ALIKES.search(word)
    return imitated if len(plain) > 2 and is_common(plain) and not by_chance else word


@lru_cache(maxsize=8192)
def _imitated_letter(char: str) -> str:
    if char in _LETTER_OF:
        return _LETTER_OF[char]
    from confusable_homoglyphs.confusables import confusables_data  # slow to load, rarely needed

    for twin in confusables_data.get(char, ()):
        plain = "".join(map(_fold_character, twin["c"]))
        if len(plain) == 1 and plain.isascii() and plain.isalpha():
            return plain
    return char


@lru_cache(maxsize=8192)
def _fold_unit(unit: str) -> str:
    if unit in _PLAIN_SIGN:
        return _PLAIN_SIGN[unit]
    if "🇦" <= unit[0] <= "🇿":
        return _flags_or_letters(unit)
    char = html.unescape(unit)
    if len(char) == 1 and (styled := _STYLED_LATIN.search(unicodedata.name(char, ""))):
        return styled[1].lower()
    plain = "".join(map(_fold_character, unicodedata.normalize("NFKD", char)))
    plain = "".join(_LETTER_OF.get(letter, letter) for letter in plain)
    # One character must not become several tokens, as "½" would: they could not be told apart.
    return plain if plain.isalpha() or len(set(plain)) <= 1 else char


def _flags_or_letters(run: str) -> str:
    """Two of these signs make a country's flag, and people also spell with them."""
    letters = "".join(chr(ord(sign) - _FIRST_FLAG_LETTER + ord("a")) for sign in run)
    spells = len(run) % 2 or (len(run) > 2 and (is_common(letters) or letters in charged()))
    return letters if spells else run


def _fold_character(char: str) -> str:
    if char in _PLAIN_SIGN:
        return _PLAIN_SIGN[char]
    if unicodedata.category(char) in _INVISIBLE:
        return ""
    if styled := _STYLED_LATIN.search(unicodedata.name(char, "")):
        return styled[1].lower()
    return char.casefold()
