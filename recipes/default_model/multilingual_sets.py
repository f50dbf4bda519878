"""Turn the public sets in other languages into soft targets."""

from pathlib import Path

import numpy as np
import pandas as pd

from recipes.default_model.own_data import LABELS

_LEFT_OUT = ("el", "da")
_CLOSEST = {"ur-Latn": "hi-Latn"}
_SURE = {"mlma": 0.75, "cold": 0.85}
"""How far a set's raters are believed, where it is less than usual."""
_USUALLY_SURE = 0.94
_LET_SWEARING_PASS = ("toldbr", "poleval", "tupy")
_RARE_IN_ABUSE = {"threat": 0.04, "sexual": 0.04, "severe_toxic": 0.03}


def multilingual_sets(data: Path) -> pd.DataFrame:
    """The rated rows, the parallel sentences with their `english`, and the unlabelled posts."""

    def read(name: str) -> pd.DataFrame:
        return pd.read_parquet(data / "train" / f"{name}.parquet")

    parts = [
        _rated(read("multilingual")),
        read("parallel").assign(set="parallel"),
        read("plain_multilingual").assign(set="unlabelled"),
    ]
    rows = pd.concat(parts, ignore_index=True).replace({"language": _CLOSEST})
    return rows[~rows.language.isin(_LEFT_OUT)]


def _rated(rows: pd.DataFrame) -> pd.DataFrame:
    sure = rows.set.map(_SURE).fillna(_USUALLY_SURE)
    gold = rows.reindex(columns=LABELS).astype(float)
    targets = gold.mul(sure, axis=0)
    harmless, toxic = gold.toxic == 0, gold.toxic == 1
    targets[harmless] = targets[harmless].fillna(0.0)
    targets.loc[harmless, "toxic"] = (1 - sure[harmless]) / 4
    targets.loc[harmless & rows.set.isin(_LET_SWEARING_PASS), "obscene"] = np.nan
    targets[toxic] = targets[toxic].fillna(_RARE_IN_ABUSE)
    return targets.assign(
        self_harm=0.0,
        text=rows.text,
        language=rows.language,
        set=rows.set,
        gold_toxic=gold.toxic.where(~rows.set.isin(["gahd", "iwg"])),
        gold_identity_hate=gold.identity_hate,
    )
