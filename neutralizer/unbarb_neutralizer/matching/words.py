"""Read a post as the rules see it."""

import re
from bisect import bisect_right

from unbarb_neutralizer.languages.en.grammar import APOSTROPHE_S, CLITICS
from unbarb_neutralizer.languages.en.mentions import is_harmless_use, is_reported
from unbarb_neutralizer.matching.prose import CODE
from unbarb_neutralizer.matching.rulebook import CITED, Rulebook
from unbarb_shared.text import Token, tokenize

EDGE = "<edge>"
EMOJI = "<emoji>"
FIXED = "<fixed>"
"""Code or a name, which no rule can match."""
MENTIONED = "<mentioned>"
"""A mild name that is reported, denied or in a title."""

_LETTERS = re.compile(r"[^\W\d_]+")
_LONGEST_WORD = 30
_HASHTAG = re.compile(r"(?<![\w&])#[^\W\d]\w*")


def read_words(text: str, rulebook: Rulebook) -> list[Token]:
    """The tokens of `text`, with compounds joined, `'s` split off and line breaks marked."""
    words: list[Token] = []
    listed, has_lines = rulebook.listed, "\n" in text
    for token in tokenize(text):
        start, end, plain, kind, _ = token
        if has_lines and words and "\n" in text[words[-1].end : start]:
            words.append(Token(words[-1].end, words[-1].end, EDGE, "mark"))
        if plain == CITED:
            words.append(Token(start, end, CITED, "word"))
            continue
        if kind != "word":
            is_emoji = not plain.isascii() and plain != "—" and plain not in listed
            words.append(Token(start, end, EMOJI, kind) if is_emoji else token)
            continue
        written = text[start:end]
        if plain in CLITICS and len(words) > 1 and text[start - 2 : start] in (" '", " ’"):
            words.pop()  # "don 't", as tokenizers leave it
            host = words.pop()
            start, plain = host.start, f"{host.plain}'{plain}"
            token = Token(start, end, plain, kind)
        if plain in rulebook.also_names and written.istitle():
            words.append(Token(start, end, FIXED, kind))
        elif (
            plain.endswith("'s")
            and plain[:-2] in rulebook.rude
            and (s := APOSTROPHE_S.search(text, start, end))
        ):
            _append(words, Token(start, s.start(), plain[:-2], kind), rulebook)
            words.append(Token(s.start("s"), end, "'s", "word"))
        elif written != plain and written.lower() in listed:
            _append(words, Token(start, end, written.lower(), kind), rulebook)
        else:
            _append(words, token, rulebook)
    return _mark_mentions(text, fix_code(text, words), rulebook)


def hashtags(text: str) -> list[tuple[int, int]]:
    """Where the hashtags are."""
    return [tag.span() for tag in _HASHTAG.finditer(text)] if "#" in text else []


def word_around(text: str, start: int, end: int) -> str:
    """The written word of which `text[start:end]` is a part, in small letters."""
    first, last = max(start - _LONGEST_WORD, 0), end + _LONGEST_WORD
    found = (word for word in _LETTERS.finditer(text, first, last) if word.end() > start)
    return next((word[0].lower() for word in found), "")


def enclosing(spans: list[tuple[int, int]], position: int) -> tuple[int, int] | None:
    """The one of these ordered spans that holds `position`."""
    index = bisect_right(spans, position, key=lambda span: span[0]) - 1
    return spans[index] if index >= 0 and position < spans[index][1] else None


def _append(words: list[Token], word: Token, rulebook: Rulebook) -> None:
    """Add a word, as one with the last if they spell a listed compound: "dumb ass", "ass-hat"."""
    if words:
        last = words[-1]
        hyphenated = last.plain == "-" and len(words) > 1 and last.start == words[-2].end
        first = words[-2] if hyphenated else last
        if (compound := first.plain + word.plain) in rulebook.rude and (
            last.end == word.start
            or first.plain in rulebook.joining
            or word.plain in rulebook.joining
        ):
            joined = 2 if hyphenated else 1
            words[-joined:] = [Token(first.start, word.end, compound, "word")]
            return
    words.append(word)


def _mark_mentions(text: str, words: list[Token], rulebook: Rulebook) -> list[Token]:
    marked, quotes = list(words), 0
    for index, word in enumerate(words):
        plain = word.plain
        quotes += plain == '"'
        is_strong = plain in rulebook.strong_names or (quotes % 2 and plain in rulebook.rude)
        if plain in rulebook.allowed or plain in rulebook.own:
            continue
        if plain in rulebook.mild_names:
            if is_reported(words, index, index + 1) or is_harmless_use(text, words, index):
                marked[index] = word._replace(plain=MENTIONED)
        elif plain in rulebook.harm and quotes % 2 and is_reported(words, index, index + 1):
            marked[index] = word._replace(plain=FIXED)
        elif is_strong and is_reported(words, index, index + 1):
            marked[index] = word._replace(plain=CITED)
    return marked


def fix_code(text: str, words: list[Token]) -> list[Token]:
    """`words`, with those in code or a link put out of every rule's reach."""
    code = [block.span() for block in CODE.finditer(text)]
    if not code:
        return words
    return [
        w._replace(plain=FIXED) if w.plain != CITED and enclosing(code, w.start) else w
        for w in words
    ]
