"""Bags of words and of character n-grams, for the scikit-learn kinds."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbarb_classifier.models.options import TextOptions
from unbarb_shared.errors import ConfigError, extra
from unbarb_shared.text import normalize

with extra("train"):
    import snowballstemmer
    from scipy import sparse
    from sklearn import preprocessing
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, HashingVectorizer

_BUCKETS = 1 << 19
_WORD = re.compile(r"\w+(?:'\w+)?|[^\w\s]")
_IRREGULAR = {"can't": "can not", "won't": "will not", "ain't": "is not", "let's": "let us"}
_ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'m": "am"}
_IS = re.compile(r"(?i)(it|he|she|that|there|what|who|where|here|how)'s")
# The usual list drops these, and with them who is addressed and what is denied.
_STOP_WORDS = ENGLISH_STOP_WORDS - {"you", "your", "yourself", "not", "no", "never"}


class FeatureOptions(TextOptions):
    """With `characters`, character n-grams are counted beside the words."""

    characters: bool = False


class Features:
    """Features are hashed, so all that training adds is `idf`, which is 0 for a rare one."""

    def __init__(self, options: FeatureOptions, idf: NDArray[np.float32] | None = None) -> None:
        self.idf = idf
        self._options = options
        self._stem = lru_cache(100_000)(lambda w: snowballstemmer.stemmer("english").stemWord(w))
        self._spacy = _load_spacy(options.lemmas) if options.lemmas else None
        shared = {
            "n_features": _BUCKETS,
            "alternate_sign": False,
            "norm": None,
            "dtype": np.float32,
        }
        self._words = HashingVectorizer(analyzer=_words_and_pairs, **shared)
        self._characters = HashingVectorizer(
            analyzer="char_wb", ngram_range=(2, 5), lowercase=False, **shared
        )

    def __call__(self, texts: Sequence[str]) -> Any:
        """A sparse row for each text. The first call, with no `idf` yet, learns it."""
        documents = self._split(texts)
        blocks = [self._words.transform(documents)]
        if self._options.characters:
            blocks.append(self._count_characters(documents))
        if self.idf is None:
            uses = np.concatenate([np.bincount(b.indices, minlength=_BUCKETS) for b in blocks])
            idf = np.log((1 + len(texts)) / (1 + uses)) + 1
            self.idf = np.where(uses >= (2 if len(texts) > 1000 else 1), idf, 0).astype(np.float32)
        for block, idf in zip(blocks, self.idf.reshape(len(blocks), -1), strict=True):
            if self._options.features == "counts":
                block.data *= idf[block.indices] > 0
            else:
                block.data = (1 + np.log(block.data)) * idf[block.indices]
                preprocessing.normalize(block, copy=False)
            block.eliminate_zeros()
        return sparse.hstack(blocks, format="csr")

    def _split(self, texts: Sequence[str]) -> list[list[str]]:
        options = self._options
        texts = [text.replace("’", "'") if options.keep_case else normalize(text) for text in texts]
        if options.expand_contractions:
            texts = [_WORD.sub(_expand, text) for text in texts]
        if self._spacy:
            cased = str if options.keep_case else str.lower
            parsed = self._spacy.pipe(texts)
            texts = [cased(" ".join(t.lemma_ or t.text for t in tokens)) for tokens in parsed]
        documents = [_WORD.findall(text) for text in texts]
        if options.drop_stop_words:
            documents = [[w for w in words if w.lower() not in _STOP_WORDS] for words in documents]
        return [list(map(self._stem, words)) for words in documents] if options.stem else documents

    def _count_characters(self, documents: list[list[str]]) -> Any:
        """Cutting up each distinct word once is ten times as fast as cutting up each text."""
        counter = DictVectorizer(dtype=np.float32, sort=False)
        uses = counter.fit_transform([Counter(words or [""]) for words in documents])
        return sparse.csr_matrix(uses @ self._characters.transform(counter.feature_names_))


def _words_and_pairs(words: list[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


def _expand(found: re.Match[str]) -> str:
    word = found[0]
    if word.lower() in _IRREGULAR:
        return _IRREGULAR[word.lower()]
    for ending, full in _ENDINGS.items():
        if word.lower().endswith(ending):
            return f"{word[: -len(ending)]} {full}"
    return f"{word[:-2]} is" if _IS.fullmatch(word) else word


def _load_spacy(pipeline: str) -> Any:
    with extra("lemmas"):
        import spacy
    try:
        return spacy.load(pipeline, exclude=["parser", "ner"])
    except OSError:
        raise ConfigError(
            f"spaCy has no pipeline '{pipeline}': install one, such as en_core_web_sm, "
            "or give its folder"
        ) from None
