"""Derive the lexicon: python -m recipes.lexicon.build DATA SPACY_PIPELINE"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd
import spacy

from unbarb_neutralizer.languages.en.lexicon import FOLDER
from unbarb_shared.text import tokenize
from unbarb_shared.text.vocabulary import ranks

_TAGGED_SETS = {"plain_reddit": 30_000, "olid": 8_000, "toxic_spans": 8_000, "paradetox": 8_000}
_CLASSES = {
    "NN": "noun", "NNS": "plural", "NNP": "name", "JJ": "adjective", "JJR": "adjective",
    "JJS": "adjective", "RB": "adverb", "VB": "verb", "VBP": "verb", "VBZ": "verb_s",
    "VBD": "verb_ed", "VBN": "verb_ed", "VBG": "verb_ing",
}  # fmt: skip
_LEAST_SHARE = 0.35
_LEAST_BLAME = 0.1


def tag_words(data: Path, pipeline: str) -> str:
    """A line for each part of speech, with the words that have it a third of the time or more."""
    nlp = spacy.load(pipeline, enable=["tok2vec", "tagger"])
    tags: dict[str, Counter[str]] = defaultdict(Counter)
    for name, count in _TAGGED_SETS.items():
        for sentence in nlp.pipe(pd.read_parquet(data / f"{name}.parquet").text[:count]):
            for token in sentence:
                tags[token.lower_][_CLASSES.get(token.tag_, "other")] += 1
    members = defaultdict(list)
    for word, counts in sorted(tags.items()):
        for part, count in counts.items():
            if word in ranks() and len(word) > 1 and count >= _LEAST_SHARE * counts.total():
                members[part].append(word)
    return "".join(f"{part} {' '.join(members[part])}\n" for part in sorted(set(_CLASSES.values())))


def blame_words(comments: pd.DataFrame) -> str:
    """A line for each word, with the smoothed share of its uses that lie in a toxic span."""
    used: Counter[str] = Counter()
    blamed: Counter[str] = Counter()
    for text, spans in zip(comments.text, comments.spans, strict=True):
        words = [token for token in tokenize(text) if token.kind == "word"]
        used.update(word.plain for word in words)
        for start, end in spans:
            inside = [word.plain for word in words if start <= word.start < end]
            blamed.update(inside if len(inside) <= 4 else ())  # a whole sentence blames no word
    shares = {word: count / (used[word] + 1.5) for word, count in blamed.items() if " " not in word}
    return "".join(f"{w} {s:.2f}\n" for w, s in sorted(shares.items()) if s >= _LEAST_BLAME)


if __name__ == "__main__":
    train = Path(sys.argv[1]) / "train"
    toxic_spans = pd.read_parquet(train / "toxic_spans.parquet")
    (FOLDER / "blame.txt").write_text(blame_words(toxic_spans), encoding="utf-8")
    (FOLDER / "parts_of_speech.txt").write_text(tag_words(train, sys.argv[2]), encoding="utf-8")
