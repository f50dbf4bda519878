"""The rows that one round trains on, and what each weighs."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tokenizers import Tokenizer

from recipes.default_model.english_sets import IDENTITY
from recipes.default_model.own_data import LABELS, digest
from recipes.default_model.plans import Plan
from recipes.default_model.variations import Variations
from unbarb_classifier.training.cascade.encoding import encode
from unbarb_classifier.training.cascade.misspell import some_misspelled
from unbarb_classifier.training.fit import Examples

_SET_WEIGHTS = {"olid": 1.5, "written": 1.3, "labelled": 1.2, "jigsaw_val": 1.5, "mlma": 0.5}
_THINNED_WEIGHT = 2.0
"""Plainly harmless rows are drawn less often, and their weight gives part of that back."""
_LABEL_WEIGHTS = np.array([1.3, 0.8, 0.8, 1.5, 1.0, 1.5, 1.2, 1.5], np.float32)
_MISSPELLED = 0.08


def draw_round(corpus: pd.DataFrame, plan: Plan, number: int) -> pd.DataFrame:
    """Each round goes on through a set from where the last one stopped, and adds variations."""
    corpus = corpus[~corpus.held_out & corpus[LABELS].notna().any(axis=1)]
    share = np.array(
        [
            (plan.english_shares if language == "en" else plan.other_shares).get(name, (0, 0))[easy]
            for language, name, easy in zip(corpus.language, corpus.set, _easy(corpus), strict=True)
        ]
    )
    scales = np.array([corpus.set.map(step.scale) for step in plan.rounds[: number + 1]])
    place = corpus.text.map(lambda text: int(digest(text), 16) / 16**12).to_numpy()
    before, after = share * scales[:-1].sum(axis=0), share * scales.sum(axis=0)
    times = (np.floor(after + place) - np.floor(before + place)).astype(int)
    times = np.where((corpus["round"] == number) & (share > 0.5), times.clip(min=1), times)
    rows = corpus.iloc[np.repeat(np.arange(len(corpus)), times)]
    return pd.concat([rows, *_variations(corpus, rows, plan, number)], ignore_index=True)


def _easy(rows: pd.DataFrame) -> pd.Series:
    names_group = rows.text.map(lambda text: bool(IDENTITY.search(text)))
    return (rows[LABELS].max(axis=1) < 0.02) & ~names_group


def _variations(
    corpus: pd.DataFrame, rows: pd.DataFrame, plan: Plan, number: int
) -> list[pd.DataFrame]:
    def scaled(count: int) -> int:
        return round(count * plan.rounds[number].own)

    vary = Variations(corpus, number)
    clear = rows[(rows.toxic > 0.8) | (rows.toxic < 0.02)]
    if plan.is_multilingual:
        return [vary.among_calm_sentences(clear[clear.language != "en"], scaled(3000))]
    return [
        vary.rare_word_beside_group(corpus[corpus.set.isin(["written", "dynahate"])], scaled(1500)),
        vary.other_group(corpus[corpus.set == "written"], scaled(4000) if number > 2 else 0),
        vary.unfamiliar_names(corpus[corpus.set == "plain_reddit"], scaled(1000)),
        vary.in_addresses(clear, scaled(1000)),
        vary.addressed(clear, scaled(800)),
        vary.among_calm_sentences(clear, scaled(2500)),
        vary.foreign_and_harmless(corpus, scaled(1200) if number else 0),
    ]


def as_examples(rows: pd.DataFrame, tokenizer: Tokenizer, plan: Plan, seed: int) -> Examples:
    """The rows as tokens, some of them misspelled."""
    return Examples(
        encode(some_misspelled(rows.text, _MISSPELLED, seed), tokenizer, plan.normalizer),
        rows[LABELS].to_numpy(np.float32),
        row_weights(rows),
    )


def row_weights(rows: pd.DataFrame) -> NDArray[np.float32]:
    """What each label of each drawn row weighs."""
    weight = rows.set.map(_SET_WEIGHTS).fillna(1.0)
    weight[_easy(rows) & rows.set.str.match("jigsaw$|jigsaw_partial|plain")] = _THINNED_WEIGHT
    return np.outer(weight, _LABEL_WEIGHTS).astype(np.float32)
