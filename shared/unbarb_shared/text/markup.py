"""Read through Markdown, HTML and BBCode inside a word, as in `s**h**it` and `sh<b>it</b>`."""

import re

from unbarb_shared.text.characters import Folded
from unbarb_shared.text.vocabulary import charged, is_common

_INLINE = r"a|b|i|u|s|em|strong|span|font|code|sub|sup|small|mark|del|ins|wbr|spoiler"
_TAG = rf"</?(?:{_INLINE})(?: [^<>]*)?/?>|\[/?(?:{_INLINE})\]|<!--[^<>]*-->"
_MARKUP = re.compile(rf"(?P<tag>{_TAG})|[*_~`|]+")
_MARKED_WORD = re.compile(rf"(?<![a-z</\[])[a-z]+(?:(?:{_TAG}|[*_~`|]){{1,8}}[a-z]+)+")
_LONGEST = 400

MAY_HOLD_MARKUP = re.compile(r"[a-zA-Z][*_~`|<\[]")


def without_inner_markup(folded: Folded) -> Folded:
    """Take out the marks that stand between the letters of one word."""
    text = folded.text
    if len(text) > _LONGEST:
        return folded
    # A lone run of stars is a mask, as in "f**k". Emphasis has an opening and a closing run.
    paired = len(_MARKUP.findall(text)) > 1
    hidden: set[int] = set()
    for word in _MARKED_WORD.finditer(text):
        marks = list(_MARKUP.finditer(text, *word.span()))
        if any(mark["tag"] for mark in marks) or (paired and _is_one_word(word[0])):
            hidden.update(i for mark in marks for i in range(*mark.span()))
    kept = [i for i in range(len(text)) if i not in hidden]
    return Folded(
        "".join(text[i] for i in kept),
        [folded.starts[i] for i in kept],
        [folded.ends[i] for i in kept],
    )


def _is_one_word(marked: str) -> bool:
    joined = _MARKUP.sub("", marked)
    return len(joined) > 2 and (is_common(joined) or joined in charged())
