"""Tidy a text in any language. Accents and scripts stay, and no word is respelled as English."""

import re
import unicodedata

import regex

from unbarb_shared.text.characters import fold, undo_entities, undo_look_alikes
from unbarb_shared.text.memo import Memo
from unbarb_shared.text.names import words_in_address
from unbarb_shared.text.tokens import ADDRESS

# With two Arabic honorifics, each of which would unfold into a whole phrase.
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cc}\p{Cs}\ufe0f\u0334-\u0338\u3164\u2800\ufdfa\ufdfb🏻-🏿]")
_BOXED_LETTERS = re.compile("[⒜-⒵🄐-🆉ᴀ-ᴢʀʏʙɢʜɪʟɴꜰꜱ]+")
_TAG = re.compile(r"</?(?:[bius]|em|strong|span)>")
_EMPHASIS = re.compile(r"(\*\*|~~|\|\||[*`])(\w{1,40})\1")
_STRETCHED = re.compile(r"(\D)\1{2,}")
_SPELLED_OUT = re.compile(r"(?<!\w)[^\W\d_]([ .\-_*])[^\W\d_](?:\1[^\W\d_]){2,}(?!\w)")
_LEET_IN_WORD = re.compile(r"(?<=[a-z])[01345@$]{1,2}(?=[a-z])")
_UNLEET = str.maketrans("01345@$", "oieasas")
_LATIN_IN_CYRILLIC = re.compile(r"(?<=[а-яіїє])[aceopxykm0]+|[aceopxykm]{1,4}(?=[а-яіїє])")
_TO_CYRILLIC = str.maketrans("aceopxykm0", "асеорхукмо")


def tidy(text: str) -> str:
    """`text` in lower case, without styles, invisible characters and the commonest disguises."""
    text = _SPELLED_OUT.sub(lambda word: word[0][::2], text)
    return " ".join(map(_tidied.__getitem__, text.split()))


def _tidy_chunk(chunk: str) -> str:
    chunk = _BOXED_LETTERS.sub(lambda run: fold(run[0]).text, _EMPHASIS.sub(r"\2", chunk))
    chunk = unicodedata.normalize("NFKC", _INVISIBLE.sub("", undo_entities(chunk)))
    chunk = ADDRESS.sub(lambda found: " ".join(["@", *words_in_address(found[0]), ""]), chunk)
    chunk = undo_look_alikes(_TAG.sub("", chunk)).replace("İ", "i").lower().replace("’", "'")
    chunk = _LATIN_IN_CYRILLIC.sub(lambda run: run[0].translate(_TO_CYRILLIC), chunk)
    chunk = _LEET_IN_WORD.sub(lambda run: run[0].translate(_UNLEET), chunk)
    return _STRETCHED.sub(r"\1\1", chunk).strip()


_tidied = Memo(_tidy_chunk)
