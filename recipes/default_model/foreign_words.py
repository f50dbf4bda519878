"""Derive the words that show a sentence in Latin letters not to be English."""

import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd

from unbarb_classifier.language import WORD
from unbarb_shared.text import tidy
from unbarb_shared.text.vocabulary import ranks

_IN_LATIN_LETTERS = "es pt fr de it nl sv pl cs tr id hi-Latn".split()
_TIMES_AS_FREQUENT = 25
"""A word is foreign if some language uses it this much more often than English does."""


def write_foreign_words(corpus: pd.DataFrame, path: Path) -> None:
    """Write a line for each language and weight: the code, the weight and the words.

    A short word, or one that English has too, weighs a half unless it is abuse.
    """
    corpus = corpus[~corpus.held_out]
    english = _uses(corpus.text[corpus.language == "en"])
    english_total = english.total()
    best: dict[str, tuple[float, str]] = {}
    for language in _IN_LATIN_LETTERS:
        rows = corpus[corpus.language == language]
        # A word of abuse counts from its first use, since missing it would let the abuse pass.
        uses = _uses(rows.text) + _uses(rows.text[(rows.set == "written") & (rows.toxic > 0.5)])
        total = uses.total()
        for word, count in uses.items():
            rate, in_english = count / total, english[word] / english_total
            is_foreign = count > 1 + total // 200_000 and count > english[word] / 2
            if is_foreign and rate > _TIMES_AS_FREQUENT * in_english:
                for spelling in {word, _without_accents(word)}:
                    if spelling == word or english[spelling] < 3:
                        best[spelling] = max(best.get(spelling, (0, "")), (rate, language))
    foreign = corpus[corpus.language.isin(_IN_LATIN_LETTERS)]
    rude, civil = (_uses(foreign.text[rows]) for rows in (foreign.toxic > 0.5, foreign.toxic < 0.3))
    lines = defaultdict(list)
    for word, (_, language) in sorted(best.items()):
        is_weak = (len(word) < 4 or word in ranks()) and rude[word] <= 3 * civil[word]
        lines[language, 0.5 if is_weak else 1].append(word)
    text = "".join(
        f"{code} {weight} {' '.join(words)}\n" for (code, weight), words in sorted(lines.items())
    )
    path.write_text(text, encoding="utf-8")


def _uses(texts: pd.Series) -> Counter[str]:
    """In how many texts each word stands."""
    words = (set(WORD.findall(text.lower() if text.isascii() else tidy(text))) for text in texts)
    return Counter(
        word for found in words for word in found if len(word) > 1 and max(word) < "\u0250"
    )


def _without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
