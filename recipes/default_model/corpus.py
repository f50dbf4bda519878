"""All the training rows as one table."""

from pathlib import Path

import pandas as pd

from recipes.default_model.english_sets import PLACEHOLDERS, english_sets
from recipes.default_model.multilingual_sets import multilingual_sets
from recipes.default_model.own_data import (
    OWN_DATA,
    is_held_out,
    rated_rewrites,
    with_own_labels,
    written_posts,
)


def load_corpus(data: Path, last_round: int, own_data: Path = OWN_DATA) -> pd.DataFrame:
    """The rows known by that round: `text`, `language`, `set`, `held_out` and the targets.

    `source` is the set that a row came from, and `gold_LABEL` holds its raters' own verdicts.
    """
    public = pd.concat([english_sets(data), multilingual_sets(data)], ignore_index=True)
    public = with_own_labels(public.assign(source=public.set), own_data, last_round)
    written = written_posts(own_data, last_round).assign(source="written")
    rewrites = rated_rewrites(pd.concat([public.text, written.text]), own_data, last_round)
    public = pd.concat([public, rewrites.assign(source="rewrites")], ignore_index=True)
    for pattern, replacement in PLACEHOLDERS.items():
        public["text"] = public.text.astype(object).str.replace(pattern, replacement, regex=True)
    corpus = pd.concat([public, written], ignore_index=True)
    return corpus.assign(held_out=corpus.original.fillna(corpus.text).map(is_held_out))
