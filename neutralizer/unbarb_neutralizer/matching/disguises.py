"""See through the disguises of listed words. The normalizer only knows those of common words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from unbarb_shared.text import Token
from unbarb_shared.text.characters import fold
from unbarb_shared.text.vocabulary import charged, is_common, ranks

_ALIKE = str.maketrans("013456789@$!|+€lqz", "oieasgtbgasiiteigs")
_CHUNK = re.compile(r"(?P<spaced>(?<![\w'’])(?:[\w@$!*] ){2,40}[\w@$!*](?![\w'’]))|\S+")
_TRIMMED = re.compile(r"(?:[^\W_]|\$)(?:.*(?:[^\W_]|[$@]))?")
_PIECES = (
    re.compile(r"[^\W_](?:[^\W_]|[$@!|+€*](?=[\w*$]))*"),
    re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"),
)
_SEPARATORS = re.compile(r"</?[a-z]*>?|\|\||[^\w@$!|+€*]|_")
_NO_LETTER = re.compile(r"[^\w@$!|+€]|_")
_ORNAMENT = re.compile("[‘’“”…\u2600-\u26ff\ufe0f\U0001f300-\U0001faff]")
_REPEATED = re.compile(r"(.)(?=\1)")
_LONE_CHARACTERS = re.compile(r" \S(?: \S(?![^\W_])\S*)+")
_STRETCHED = re.compile(r"(.)\1\1")
_LONGEST = 200
_DISTINCT = 5
"""From this length, a word seldom turns up by chance inside another or as a slip."""


class Disguises:
    """Reads `fr0b`, `f.r.o.b`, `f r o b`, `frooob`, `fr*b` and `#FrobFans` as a listed "frob"."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = frozenset(words)
        self._by_skeleton: dict[str, list[str]] = defaultdict(list)
        self._by_shape: dict[tuple[str, int], list[str]] = defaultdict(list)
        for word in sorted(self._words):
            self._by_skeleton[_skeleton(word)].append(word)
            self._by_shape[word[0], len(word)].append(word)
        self._any_skeleton = re.compile(_any_of(sorted(set(map(_letters, self._words)))))

    def find(self, text: str) -> Iterator[Token]:
        """The listed words in `text`, in order."""
        for chunk in _CHUNK.finditer(text):
            found = self._in_spaced(chunk[0]) if chunk["spaced"] else self._in_chunk(chunk[0])
            for start, end, word in found:
                yield Token(chunk.start() + start, chunk.start() + end, word, "word")

    def _in_spaced(self, letters: str) -> list[tuple[int, int, str]]:
        """A word of one letter may stand on either side, as in "a f r o b"."""
        for start in (0, 2, 4):
            for end in (len(letters), len(letters) - 2):
                if end - start > 4 and (word := self._read(_folded(letters[start:end:2]))):
                    return [(start, end, word)]
        return []

    def _in_chunk(self, chunk: str) -> list[tuple[int, int, str]]:
        if not self.may_hold_a_word(chunk):
            return []
        whole = _TRIMMED.search(chunk) if len(chunk) <= _LONGEST else None
        start, end = whole.span() if whole else (0, len(chunk))
        if word := self._read(_folded(chunk[start:end])):
            return [(start, end, word)]
        if whole and whole[0].isalpha() and (whole[0].islower() or whole[0].istitle()):
            return []
        for piece in _PIECES:
            read = [(*part.span(), self._read(_folded(part[0]))) for part in piece.finditer(chunk)]
            if found := [(start, end, word) for start, end, word in read if word]:
                return found
        return []

    def may_hold_a_word(self, chunk: str) -> bool:
        """A quick test that clears nearly all text."""
        if "*" in chunk or "<" in chunk or "||" in chunk:
            return True
        plain = chunk if chunk.isascii() else _ORNAMENT.sub("", chunk)
        plain = plain.lower() if plain.isascii() and "&" not in plain else fold(chunk).text
        return bool(self._any_skeleton.search(_letters(plain)))

    def _read(self, written: str) -> str | None:
        if written in self._words:
            return written
        if not 2 < len(written) <= _LONGEST or written in ranks():
            return None
        if written.isalpha():
            return self._respelled(written) or self._in_compound(written)
        parts = _SEPARATORS.split(written)
        joined = "".join(parts)
        if set(joined[1::2]) == {"*"}:
            joined = joined[::2]
        if 2 * sum(map(str.isalpha, joined)) < len(joined):
            return None  # a number, such as 900k
        if len(parts) > 1 and len(joined) < 7 and any(len(p) > 1 and is_common(p) for p in parts):
            return None  # "who're", "go-ok"
        if "*" in joined and (word := self._unmasked(joined)):
            return word
        joined = joined.replace("*", "")
        return joined if joined in self._words else self._respelled(joined)

    def _respelled(self, written: str) -> str | None:
        is_disguised = not written.isalpha() or _STRETCHED.search(written)
        for word in self._by_skeleton.get(_skeleton(written), ()):
            has_every_letter = all(map(int.__ge__, _runs(written), _runs(word)))
            if has_every_letter and (is_disguised or len(word) > _DISTINCT):
                return word
        return None

    def _unmasked(self, written: str) -> str | None:
        pattern = ".".join(map(re.escape, written.translate(_ALIKE).split("*")))
        listed = self._by_shape.get((written[0], len(written)), [])
        # A commoner swear word that also fits is the likelier reading.
        words = [w for w in charged() if w[0] == written[0]] + listed if listed else []
        likeliest = next((w for w in words if re.fullmatch(pattern, w.translate(_ALIKE))), None)
        return likeliest if likeliest in self._words else None

    def _in_compound(self, written: str) -> str | None:
        for cut in range(4, len(written) - 3):
            head, tail = written[:cut], written[cut:]
            for word, rest in (head, tail), (tail, head):
                if word in self._words and len(word) >= _DISTINCT and is_common(rest):
                    return word
        return None


def spelled_out(text: str) -> list[str]:
    """The stretches such as "f r o b", which no single chunk of the text gives away."""
    return [
        text[text.rfind(" ", 0, run.start()) + 1 : run.end()]
        for run in _LONE_CHARACTERS.finditer(text)
    ]


def _folded(written: str) -> str:
    return written.lower() if written.isascii() and written.isprintable() else fold(written).text


def _skeleton(written: str) -> str:
    return _REPEATED.sub("", written.translate(_ALIKE))


def _letters(written: str) -> str:
    return _skeleton(written if written.isalnum() else _NO_LETTER.sub("", written))


def _any_of(words: list[str], depth: int = 2) -> str:
    """A pattern for sorted words. It branches on their first letters, which makes it fast."""
    if not depth or not all(words):
        return "|".join(map(re.escape, words))
    return "|".join(
        f"{re.escape(first)}(?:{_any_of([word[1:] for word in group], depth - 1)})"
        for first, group in groupby(words, itemgetter(0))
    )


def _runs(written: str) -> list[int]:
    return [len(list(run)) for _, run in groupby(written.translate(_ALIKE))]
