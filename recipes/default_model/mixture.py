"""What one epoch holds: which rows are drawn from each set, and what each weighs."""

import numpy as np
import pandas as pd
from tokenizers import Tokenizer

from recipes.default_model.contrasts import generate
from recipes.default_model.corpus import IDENTITY, SETS
from unbarb_classifier.training.cascade.misspell import some_misspelled
from unbarb_classifier.training.cascade.wordpiece import encode
from unbarb_classifier.training.fit import Examples
from unbarb_shared.labels import LABELS

_SHARES = {  # of the hard rows, and of the plainly harmless ones
    "jigsaw": (1.0, 0.45),
    "jigsaw_partial": (1.0, 0.1),
    "davidson": (0.3, 0.6),
    "hatexplain": (0.6, 0.6),
    "measuring_hate_speech": (0.6, 0.6),
    "toxic_spans": (0.5, 0.5),
    "paradetox": (0.4, 0.4),
    "plain_tweets": (0.6, 0.15),
    "plain_reddit": (0.8, 0.3),
    "contrasts": (0.7, 0.7),
    "regrouped": (0.6, 0.6),
}
_SET_WEIGHTS = {"olid": 2.0, "dynahate": 1.2, "edos": 1.2, "contrasts": 0.7, "regrouped": 0.7}
_LABEL_WEIGHTS = np.array([1.3, 1.0, 1.0, 1.5, 1.0, 1.5], np.float32)
_MISSPELLED = 0.12


def draw_epoch(
    corpus: pd.DataFrame, tokenizer: Tokenizer, seed: int, real_share: float | None = 1.0
) -> Examples:
    """A fresh sample, with fresh generated text and fresh misspellings.

    `real_share` thins the public sets further; None takes every row.
    """
    rows = pd.concat([corpus, generate(corpus, seed)], ignore_index=True)
    rows = rows[~rows.held_out]
    easy = (rows.toxic < 0.01) & ~rows.text.map(lambda text: bool(IDENTITY.search(text)))
    share = [_SHARES.get(name, (1, 1))[e] for name, e in zip(rows.set, easy, strict=True)]
    chance = np.where(rows.set.isin(SETS), real_share, 1) * share if real_share else np.ones(1)
    drawn = np.random.default_rng(seed).random(len(rows)) < chance
    rows, easy = rows[drawn], easy[drawn]
    weight = rows.set.map(_SET_WEIGHTS).fillna(1.0)
    # Harmless rows were thinned, here and in Jigsaw's file; the weight gives part of that back.
    weight[easy & rows.set.str.match("jigsaw|plain")] = 2.5
    return Examples(
        encode(some_misspelled(rows.text, _MISSPELLED, seed), tokenizer),
        rows[list(LABELS)].to_numpy(np.float32),
        np.outer(weight, _LABEL_WEIGHTS).astype(np.float32),
    )
