"""Cut a text in any language into words. Accents stay, and nothing is respelled as English."""

import re
from collections.abc import Iterator, Mapping

import regex

from unbarb_neutralizer.matching.words import EDGE, EMOJI
from unbarb_shared.text import Token, tidy
from unbarb_shared.text.tokens import ADDRESS

_UNSPACED = r"[\p{L}&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ]]"
_LETTER = rf"[[\p{{L}}\p{{N}}Ⓐ-ⓩ🄐-🆉]--{_UNSPACED}]"
_ATTACHED = r"[\p{M}\p{Cf}ﾞﾟ]"
# Where a script has no spaces, each character is a word, and a listed word is a phrase of them.
_TOKEN = regex.compile(
    rf"""(?V1x)
      (?P<word> {_UNSPACED}{_ATTACHED}*
        | [a-zA-Zа-яА-Я](?P<gap>[.\-_*\ ])\p{{L}}(?:(?P=gap)[a-zA-Zа-яА-Я]){{2,30}}(?!{_LETTER})
        | {_LETTER}(?:{_LETTER}|{_ATTACHED}|[*@$]{{1,12}}(?={_LETTER}))*+ )
      | (?P<emoji> \p{{Extended_Pictographic}}[\p{{M}}\p{{Cf}}\p{{Sk}}]* )
      | (?P<line> \n\s* )
      | (?P<mark> [^\s\p{{Cf}}] )(?P=mark)*"""
)
# An address is written in ASCII, so it ends where text without spaces takes up again.
_ADDRESS = re.compile(ADDRESS.pattern, re.VERBOSE | re.ASCII)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_LONGEST_WORD = 100
_PLAIN_MARKS = dict(zip("。、…؟،।“”„«»「」–", '.,.?,."""""""—', strict=True))


class Spelling:
    """How one language is read. `alike` maps each letter that is read as another."""

    def __init__(self, alike: Mapping[str, str]) -> None:
        self._alike = str.maketrans(dict(alike))

    def plain(self, word: str) -> str:
        """One word as the lists spell it."""
        if len(word) > _LONGEST_WORD:
            return word.lower()
        # Also before `tidy`, which would lower a Turkish "I" to the wrong letter.
        return tidy(word.translate(self._alike)).translate(self._alike) or word

    def of_rule(self, written: str) -> list[str]:
        """The words that a piece of a rule or a list stands for."""
        return [written] if written in (EDGE, EMOJI) else [t.plain for t in self.tokens(written)]

    def tokens(self, text: str) -> Iterator[Token]:
        """The words and marks of `text`, in order, with offsets into it."""
        position = 0
        for address in _ADDRESS.finditer(_NOT_ASCII.sub(" ", text)):
            yield from self._between(text, position, address.start())
            if address["link"]:
                yield Token(*address.span(), "http", "link")
            else:
                yield Token(*address.span(), "@", "mention")
            position = address.end()
        yield from self._between(text, position, len(text))

    def _between(self, text: str, start: int, end: int) -> Iterator[Token]:
        for found in _TOKEN.finditer(text, start, end):
            if found["word"]:
                yield Token(*found.span(), self.plain(found["word"]), "word")
            elif found["line"]:
                yield Token(found.start(), found.start(), EDGE, "mark")
            elif mark := found["mark"]:
                yield Token(*found.span(), _PLAIN_MARKS.get(mark) or self.plain(mark), "mark")
            else:
                yield Token(*found.span(), EMOJI, "mark")
