"""Derive the normalizer's two word lists.

Usage: python -m recipes.default_model.word_lists DATA FOLDER
Both the model and the rules read through them, so they are not rebuilt with the model.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from transformers import AutoTokenizer

from recipes.default_model.corpus import load_corpus
from recipes.default_model.plans import ENGLISH

_NOT_PROSE = re.compile(r"https?:\S+|[#@&]\w+|\S*[\d*$]\S*")
_WORD = re.compile(r"\b[a-z]{1,24}\b")
_STRETCHED = re.compile(r"(.)\1\1")
_FEWEST_TEXTS = 4
_CHARGED_SHARE = 0.8


def write_word_lists(corpus: pd.DataFrame, encoder_words: Iterable[str], folder: Path) -> None:
    """Write `words.txt` and `charged.txt`, each with its commonest word first."""
    seen: Counter[str] = Counter()
    judged: Counter[str] = Counter()
    abusive: Counter[str] = Counter()
    for text, toxic in zip(corpus.text, corpus.toxic, strict=True):
        words = sorted(set(_WORD.findall(_NOT_PROSE.sub(" ", text.lower()))))
        seen.update(words)
        if not pd.isna(toxic):
            judged.update(words)
            abusive.update(words if toxic > 0.5 else ())
    published = {word for word in encoder_words if _WORD.fullmatch(word)}
    frequent = {w for w, n in seen.items() if n >= _FEWEST_TEXTS and not _STRETCHED.search(w)}
    known = sorted(frequent | published | {"kkk"}, key=lambda word: (-seen[word], word))
    charged = [w for w in known if len(w) > 2 and abusive[w] / (judged[w] + 2) >= _CHARGED_SHARE]
    for name, words in (("words.txt", known), ("charged.txt", charged)):
        (folder / name).write_text("\n".join(words) + "\n", encoding="utf-8")


if __name__ == "__main__":
    rows = ENGLISH.rows_of(load_corpus(Path(sys.argv[1]), last_round=0))
    vocabulary = AutoTokenizer.from_pretrained(ENGLISH.encoder).get_vocab()
    write_word_lists(rows[~rows.held_out], vocabulary, Path(sys.argv[2]))
