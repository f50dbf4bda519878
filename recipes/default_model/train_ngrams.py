"""Fit the n-gram model."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

from recipes.default_model.contrasts import generate
from unbarb_classifier.models.ngrams import BUCKETS, count_ngrams, tf_idf
from unbarb_classifier.training.cascade.wordpiece import encode
from unbarb_shared.labels import LABELS

_HARMLESS_MENTIONS = 4000


def train_ngrams(corpus: pd.DataFrame, tokenizer: Tokenizer, path: Path) -> None:
    """Write one logistic regression for each label, in int8.

    The hate sets are left out: their contrasts differ by word order, which it cannot see.
    Harmless mentions keep it from blaming the name of a group or a person.
    """
    generated = generate(corpus, seed=200)
    harmless = generated[generated.toxic <= 0.01].sample(_HARMLESS_MENTIONS, random_state=0)
    real = corpus[~corpus.held_out & corpus.set.isin(["jigsaw", "jigsaw_partial", "olid"])]
    table = pd.concat([real, harmless], ignore_index=True)
    counts = count_ngrams(encode(list(table.text), tokenizer))
    rows = len(table)
    idf = (np.log((1 + rows) / (1 + np.bincount(counts.buckets, minlength=BUCKETS))) + 1).round(1)
    cells = (counts.rows.astype(np.int32), counts.buckets.astype(np.int32))
    features = sparse.csr_array((tf_idf(counts, idf), cells), shape=(rows, BUCKETS))
    models = []
    for label in LABELS:
        targets = table[f"gold_{label}"].fillna(table[label]).to_numpy()
        known = ~np.isnan(targets)
        model = LogisticRegression(C=4, solver="liblinear", dual=True, random_state=0)
        models.append(model.fit(features[known], targets[known] >= 0.5))
    coefficients = np.concatenate([model.coef_ for model in models]).T
    scale = np.abs(coefficients).max(axis=0) / 127
    np.savez_compressed(
        path,
        idf=idf.astype(np.float16),
        weights=(coefficients / scale).round().astype(np.int8),
        scale=scale,
        bias=np.concatenate([model.intercept_ for model in models]),
    )
