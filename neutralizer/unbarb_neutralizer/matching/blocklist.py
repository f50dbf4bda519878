"""The policy's `block` list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import regex

from unbarb_neutralizer.languages.en.grammar import plural
from unbarb_shared.text import Token
from unbarb_shared.text.characters import fold

_WORDS = regex.compile(r"\p{L}[\p{L}\p{M}']*(?:[ -]\p{L}[\p{L}\p{M}']*)*")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")


class Blocklist:
    """Words and phrases match whole words. Others, such as a domain or an emoji, match as typed."""

    def __init__(self, entries: Sequence[str]) -> None:
        self._phrases: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        literals = []
        for entry in entries:
            folded = " ".join(fold(entry).text.split())
            if _WORDS.fullmatch(folded) and not _UNSPACED.search(folded):
                self._add(*re.split("[ -]", folded))
            elif folded:
                literals.append(_as_pattern(folded))
        self._literals = re.compile("|".join(literals)) if literals else None
        self.words = {word for group in self._phrases.values() for words in group for word in words}
        self.key_words = {max(words, key=len) for g in self._phrases.values() for words in g}
        """A post that holds none of these holds no blocked phrase."""

    def _add(self, *words: str) -> None:
        for last in (words[-1], plural(words[-1]), f"{words[-1]}'s"):
            for phrase in (*words[:-1], last), ("".join((*words[:-1], last)),):
                self._phrases[phrase[0]].add(phrase)

    def phrases_in(self, tokens: list[Token]) -> Iterator[tuple[int, int]]:
        """Marks between the words of a phrase do not hide it, unless they end the sentence."""
        words = [token for token in tokens if token.kind != "mark" or token.plain in ".!?"]
        for index, word in enumerate(words):
            for phrase in self._phrases.get(word.plain, ()):
                said = words[index : index + len(phrase)]
                if tuple(word.plain for word in said) == phrase:
                    yield word.start, said[-1].end

    def literals_in(self, text: str) -> list[tuple[int, int]]:
        """Where the entries that are not plain words stand."""
        if not self._literals or (text.isascii() and not self._literals.search(text.lower())):
            return []
        folded, starts, ends = fold(text.replace("\n", " "))
        return [(starts[at.start()], ends[at.end() - 1]) for at in self._literals.finditer(folded)]


def _as_pattern(folded: str) -> str:
    if _UNSPACED.search(folded):
        return r"[\W_]{0,3}".join(map(re.escape, folded.replace(" ", "")))
    before, after = r"(?<![^\W_])" * folded[0].isalnum(), r"(?![^\W_])" * folded[-1].isalnum()
    return before + r"\s+".join(map(re.escape, folded.split())) + after
