"""Cut a text into plainly spelled words that remember where they came from."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from unbarb_shared.text.characters import OTHER_SCRIPT_WORD, fold
from unbarb_shared.text.markup import MAY_HOLD_MARKUP, without_inner_markup
from unbarb_shared.text.memo import Memo
from unbarb_shared.text.names import split_name, words_in_address
from unbarb_shared.text.spelling import LONGEST, Reading, respell, split_words
from unbarb_shared.text.vocabulary import charged, is_common, ranks

Kind = Literal["word", "mark", "link", "mention"]


class Token(NamedTuple):
    """`plain` is what `text[start:end]` says."""

    start: int
    end: int
    plain: str
    kind: Kind
    inside: tuple[str, ...] = ()
    """The words in a link, a handle or an email address."""


_LETTER = r"(?:[^\W_]|[@$!*⒜-ⓩ🄐-🆉🇦-🇿])"
_SPACED = rf"{_LETTER}(?: {_LETTER}(?![\w'’@$*🇦-🇿])){{2,}}"
_TAG_WITH_ATTRIBUTES = r"(?:(?<=\w<span)|(?<=\w<font)|(?<=\w<a)) [^<>]{1,200}>\S*"
_CHUNK = re.compile(rf"[(\"“]?{_SPACED}\S*|\S+(?:{_TAG_WITH_ATTRIBUTES})?")
_ADDRESS = r"""(?P<link>(?:https?:\\?/\\?/|www\.)(?:[^\s<>"\]]|\](?!\())+(?<![.,!?)]))
  | (?P<email>[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,4}\.[a-z]{2,10}\b)
  | (?P<mention>(?<![\w@$])(?:@|/?\b[ur]/(?=\w{3}))\w+(?:[.@-]\w+)*)"""
ADDRESS = re.compile(_ADDRESS, re.VERBOSE)
_PIECE = re.compile(
    _ADDRESS
    + r"""
      | (?P<cluster>(?:[^\W_]|[@$€£])(?:[\w@$€£*\#%!|+.~^/' -]*(?:[^\W_]|[@$]))?\**)
      | (?P<mark>\S)(?P=mark)*""",
    re.VERBOSE,
)
_WORD_OR_MARK = re.compile(r"([^\W_]+(?:'[^\W_]+)*)|(\S)\2*")
_DISGUISED_WORD_OR_MARK = re.compile(
    r"((?:[^\W_]|[@$])+(?:[*#%!|+€£']+(?:[^\W_]|[@$])+)*\**)|(\S)\2*"
)
_SEPARATOR = re.compile(r"[._~^/ -]")
_MAY_JOIN_CHUNKS = re.compile(r" \S \S(?!\w)")
_MOST_CHUNKS_WITH_OFFSETS = 30_000


def tokenize(text: str) -> list[Token]:
    """The words and marks of `text`, in order, with offsets into it."""
    return [
        Token(chunk.start() + start, chunk.start() + end, plain, kind, inside)
        for chunk in _CHUNK.finditer(text)
        for start, end, plain, kind, inside in _tokens_of[chunk[0]]
    ]


def normalize(text: str) -> str:
    """What `text` says: its tokens, joined by spaces."""
    is_simple = "<" not in text and not _MAY_JOIN_CHUNKS.search(text)  # `split` is quicker
    return " ".join(map(_said_by.__getitem__, text.split() if is_simple else _CHUNK.findall(text)))


def _read_chunk(chunk: str) -> tuple[Token, ...]:
    is_plain = chunk.isascii() and chunk.isprintable() and "&" not in chunk
    if is_plain and not MAY_HOLD_MARKUP.search(chunk):
        folded = chunk.lower()
        if folded in ranks():
            return (Token(0, len(chunk), folded, "word"),)
        return tuple(_pieces(folded, chunk, 0, len(chunk)))
    folded, starts, ends = without_inner_markup(fold(chunk))
    cased = "".join(
        char.upper() if chunk[start].isupper() and char.isascii() else char
        for char, start in zip(folded, starts, strict=True)
    )
    return _relocate(_pieces_in_any_script(folded, cased), starts, ends)


_tokens_of = Memo(_read_chunk, _MOST_CHUNKS_WITH_OFFSETS)
_said_by = Memo(lambda chunk: " ".join(map(_read_aloud, _tokens_of[chunk])))


def _relocate(tokens: Iterator[Token], starts: list[int], ends: list[int]) -> tuple[Token, ...]:
    """Move offsets from the folded chunk to the written one, where "ﬁ" is a single character."""
    moved: list[Token] = []
    for start, end, plain, kind, inside in tokens:
        if moved and starts[start] < moved[-1].end:
            last = moved.pop()
            moved.append(last._replace(end=ends[end - 1], plain=f"{last.plain} {plain}"))
        else:
            moved.append(Token(starts[start], ends[end - 1], plain, kind, inside))
    return tuple(moved)


def _pieces_in_any_script(folded: str, cased: str) -> Iterator[Token]:
    """A word in another script is one token, with its vowel marks, and is never respelled."""
    position = 0
    for word in () if ADDRESS.match(folded) else OTHER_SCRIPT_WORD.finditer(folded):
        yield from _pieces(folded, cased, position, word.start())
        yield Token(*word.span(), word[0], "word")
        position = word.end()
    yield from _pieces(folded, cased, position, len(folded))


def _pieces(folded: str, cased: str, first: int, last: int) -> Iterator[Token]:
    for piece in _PIECE.finditer(folded, first, last):
        start, end = piece.span()
        if piece["link"]:
            yield Token(start, end, "http", "link", words_in_address(cased[start:end]))
        elif piece["mark"]:
            yield Token(start, end, piece["mark"], "mark")
        elif piece["cluster"] or _hides_charged_word(piece[0]):
            yield from _cluster(folded, cased, start, end)
        else:
            yield Token(start, end, "@", "mention", words_in_address(cased[start:end]))


def _read_aloud(token: Token) -> str:
    """A slash closes an address's words, so that a model can tell them from the sentence."""
    return " ".join([token.plain, *token.inside, "/"]) if token.inside else token.plain


def _hides_charged_word(mention: str) -> bool:
    """Tell "@sshole" from "@sam"."""
    return mention[0] == "@" and "a" + mention[1:] in charged()


def _cluster(folded: str, cased: str, start: int, end: int) -> Iterator[Token]:
    """Letters with signs among them: one word broken up, or several words with punctuation."""
    if joined := _rejoin(folded, start, end):
        yield from joined
        return
    for part in _DISGUISED_WORD_OR_MARK.finditer(folded, start, end):
        if part[2]:
            yield Token(*part.span(), part[2], "mark")
        elif reading := _reading(part[0], cased[part.start() : part.end()]):
            yield from _place(reading, range(*part.span()))
        elif part[0].isalnum():
            yield Token(*part.span(), part[0], "word")
        else:
            for bit in _WORD_OR_MARK.finditer(folded, *part.span()):
                yield Token(*bit.span(), bit[1] or bit[2], "word" if bit[1] else "mark")


def _reading(written: str, cased: str) -> Reading | None:
    if written in ranks() or "'" in written or len(written) < 3:
        return None
    if cased[0].isupper() and cased[1:].isdigit():
        return None  # a road or a product, such as the A55
    bare = written.rstrip("*")
    if bare != written and len(bare) > 2 and is_common(bare):
        return None  # the stars close Markdown emphasis
    reading = respell(written, maybe_name=cased.istitle() or cased.isupper())
    is_user_name = len(written) > 5 and written.isalnum() and not cased.isupper()
    if not reading and is_user_name and not (cased.istitle() and cased.isalpha()):
        return split_name(cased) if len(written) <= LONGEST else None
    return reading


def _rejoin(folded: str, start: int, end: int) -> list[Token] | None:
    """Read "f.u.c.k", "i d i o t" and "stu-pid" as the words they spell."""
    cluster = folded[start:end]
    parts = [part for part in _SEPARATOR.split(cluster) if part]
    if len(parts) == 1 and "*" in cluster and set(cluster[1::2]) == {"*"} and len(cluster) > 5:
        parts, places = list(cluster[::2]), list(range(start, end, 2))
    elif len(parts) < 2 or len(cluster) > 2 * LONGEST:
        return None
    else:
        places = [i for i in range(start, end) if not _SEPARATOR.match(folded[i])]
    written = "".join(parts)
    if len(parts) == len(written) > 2 and any(map(str.isalpha, parts)):
        reading = [(len(written), written)] if written in ranks() else None
        reading = reading or respell(written) or split_words(written)
        return list(_place(reading, places)) if reading else None
    if written in charged() and not all(len(part) > 1 and is_common(part) for part in parts):
        return [Token(start, end, written, "word")]
    return None


def _place(reading: Reading, places: range | list[int]) -> Iterator[Token]:
    first = 0
    for end, word in reading:
        yield Token(places[first], places[end - 1] + 1, word, "word")
        first = end
