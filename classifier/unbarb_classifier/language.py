"""Recognise text that is clearly not English, and nothing less than clear."""

import re
import unicodedata

import pycld2

from unbarb_shared.text import tokenize
from unbarb_shared.text.vocabulary import SHORT_WORDS, charged, is_common, ranks

_BEYOND_LATIN = re.compile(r"[^\W\d_\x00-\u036f\u1d00-\u1eff]")
_NAMES_AND_TAGS = re.compile(r"[#@]\w+|https?://\S+|[^\w\s'’,.?!]")
_TAG = re.compile(r"#\w+")
_LEAST_SCRIPT_SHARE = 0.3
_FEWEST_WORDS = 4
_EVERYDAY = 3000
"""Below this rank the word list is English; further down it has Spanish and more."""


def is_clearly_not_english(text: str) -> bool:
    """True for a script that the model cannot read, or when two kinds of evidence agree."""
    if not text.isascii() and _BEYOND_LATIN.search(text):
        untagged = _TAG.sub("", text)
        if _is_in_another_script(untagged if any(map(str.isalpha, untagged)) else text):
            return True
    rank = ranks()
    chunks = text.lower().split()
    if sum([rank.get(chunk, _EVERYDAY) < _EVERYDAY for chunk in chunks]) * 3 > 2 * len(chunks):
        return False  # nearly every post ends here
    prose = " ".join(_NAMES_AND_TAGS.sub(" ", text).split())
    written = {t.plain: prose[t.start : t.end] for t in tokenize(prose) if t.plain.isalpha()}
    words = [word for word in written if len(word) > 1]
    rare = [word for word in words if not _is_everyday(word)]
    not_names = sum(not written[word].istitle() for word in rare)
    if len(words) < _FEWEST_WORDS or len(rare) * 5 < len(words) * 2 or not_names < 2:
        return False
    unknown = sum(not is_common(word) for word in rare)
    try:
        # With next to no English word in it, a best guess is evidence enough.
        guess = len(words) >= 2 * _FEWEST_WORDS and unknown * 5 >= len(words) * 3
        reliable, _, languages = pycld2.detect(prose, isPlainText=True, bestEffort=guess)
    except pycld2.error:
        return False
    return bool(reliable and unknown >= 1 and languages[0][1] not in ("en", "sco", "un"))


def guess_language(text: str) -> str:
    """The likeliest code for a text that is not English, or "und". Do not decide by it."""
    code = pycld2.detect(" ".join(_NAMES_AND_TAGS.sub(" ", text).split()), bestEffort=True)[2][0][1]
    return "und" if code in ("en", "un") else str(code)


def _is_everyday(word: str) -> bool:
    return word in SHORT_WORDS if len(word) < 3 else ranks().get(word, _EVERYDAY) < _EVERYDAY


def _is_in_another_script(text: str) -> bool:
    """Look-alike letters that spell English do not count, nor the single letters of emoticons."""
    foreign = total = 0
    for token in tokenize(text):
        if token.kind != "word" or token.plain.isdigit():
            continue
        written = text[token.start : token.end]
        letters = _BEYOND_LATIN.findall(unicodedata.normalize("NFKC", written))
        whole_words = sum(unicodedata.name(c, "").startswith(("CJK", "HANGUL")) for c in letters)
        size = len(written) + 2 * whole_words
        if size > 1:
            total += size
            is_english = is_common(token.plain) or token.plain in charged()
            foreign += size if len(letters) + whole_words > 1 and not is_english else 0
    return foreign > 0 and foreign >= _LEAST_SCRIPT_SHARE * total
