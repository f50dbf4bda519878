"""Turn each public data set into soft targets for the six labels.

A target is NaN where a set says nothing about that label. Where raters are silent, toxic-bert
speaks; its logits lie in `teacher/`. It takes the naming of a group for abuse, so it is not
believed when it accuses a text that names one and holds no rude word.
"""

import re
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from unbarb_classifier.models.probability import sigmoid
from unbarb_shared.labels import LABELS

IDENTITY = re.compile(
    r"\b(?:gays?|lesbians?|bisexuals?|homosexual\w*|heterosexual\w*|straight|queers?|trans"
    r"|transgender\w*|lgbt\w*|nonbinary|blacks?|whites?|brown|africans?|asians?|arabs?|latin[oax]s?"
    r"|hispanics?|mexicans?|indians?|chinese|japanese|pakistanis?|europeans?|americans?"
    r"|jews?|jewish|muslims?|islam\w*|christians?|catholics?|hindus?|sikhs?|buddhists?|atheists?"
    r"|wom[ae]n|females?|girls?|males?|men|feminis\w+|immigrants?|refugees?|migrants?"
    r"|disabled|deaf|blind|autis\w+|paraly[sz]ed|elderly)\b",
    re.IGNORECASE,
)
RUDE = re.compile(
    r"fuck|shit|bitch|cunt|\bass(?:hole|es)?s?\b|\bdick|\bcock|puss[yi]|whore|slut|\bhoes?\b"
    r"|idiot|moron|stupid|dumb|retard|bastard|\bfag|nigg|\bsuck|scum|\bdamn|\bcrap|\bpiss|twat",
    re.IGNORECASE,
)
_PLACEHOLDERS = {
    r"<user>|\[USER\]": "@user",
    r"\[URL\]|\bURL\b": "http://t.co",
    r"<number>": "20",
    r"<\w+>": "",
    r"\[RELIGION\]": "Christian",
    r" ?['’] ?(?=(?:t|s|re|m|ve|ll|d)\b)": "'",
    r"\\n": " ",
}
_VALIDATION_SHARE = 0.05

Targets = Callable[[pd.DataFrame, pd.DataFrame], None]
"""Overwrites toxic-bert's targets (second) with what a set's own labels (first) say."""


def _jigsaw(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    gold = rows[list(LABELS)].astype(float)
    targets[:] = (gold + targets.fillna(gold)) / 2


def _jigsaw_partial(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    targets[rows.toxic == 0] = 0.0
    targets["toxic"] = rows.toxic.astype(float)


def _olid(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    targets["toxic"] = 0.85 * rows.offensive + 0.15 * targets.toxic.fillna(rows.offensive)


def _davidson(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    # Its raters over-flag African-American English, so their votes only ever lower `toxic`.
    targets["toxic"] = np.minimum(targets.toxic, 1.05 - rows.votes_neither / rows.n_raters)
    targets["identity_hate"] = (rows.votes_hate / rows.n_raters + targets.identity_hate) / 2


def _hatexplain(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    offensive = rows.label == "offensive"
    _hate(rows.label == "hatespeech", targets, sure=0.95)
    targets.loc[offensive, "toxic"] = 0.9
    targets.loc[offensive, "identity_hate"] = np.nan


def _hate(hateful: pd.Series, targets: pd.DataFrame, sure: float) -> None:
    """Hate is toxic, but "not hate" does not mean "not toxic"."""
    hateful = hateful.astype(bool)
    targets["identity_hate"] = np.where(hateful, sure, (1 - sure) / 2)
    targets.loc[hateful, "toxic"] = np.fmax(targets.toxic[hateful], sure - 0.1)
    for label in ("threat", "insult"):  # toxic-bert misses these when the words are mild
        targets.loc[hateful & (targets[label] < 0.5), label] = np.nan


def _dynahate(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    _hate(rows.hate, targets, sure=0.99)
    targets["toxic"] = targets.toxic.fillna(0.2)


def _edos(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    _hate(rows.sexist, targets, sure=0.93)
    # "Not sexist" leaves room for other hate.
    targets.loc[(rows.sexist == 0) & ~(targets.toxic < 0.5), "identity_hate"] = 0.1
    targets.loc[rows.vector.str.startswith("1.1"), "threat"] = 0.8


def _measuring_hate_speech(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    _hate(rows.hate, targets, sure=0.9)


def _hatemoji(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    _hate(rows.hateful, targets, sure=0.95)


def _toxic_spans(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    targets["toxic"] = 0.45 + targets.toxic.fillna(0.8) / 2  # raters found every row toxic


def _unlabelled(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    # It knows Wikipedia better than social posts, so its doubtful calls are left to OLID's raters.
    targets.loc[targets.toxic.between(0.03, 0.85), "toxic"] = np.nan


SETS: dict[str, Targets] = {
    "jigsaw": _jigsaw,
    "jigsaw_partial": _jigsaw_partial,
    "olid": _olid,
    "davidson": _davidson,
    "hatexplain": _hatexplain,
    "dynahate": _dynahate,
    "edos": _edos,
    "measuring_hate_speech": _measuring_hate_speech,
    "hatemoji": _hatemoji,
    "toxic_spans": _toxic_spans,
    "paradetox": _unlabelled,
    "plain_tweets": _unlabelled,
    "plain_reddit": _unlabelled,
}
_GOLD = {"olid": "offensive", "dynahate": "hate", "edos": "sexist", "hatemoji": "hateful"}


def load_corpus(data: Path) -> pd.DataFrame:
    """Every set in `data/train` as one table: `text`, `set`, `held_out` and the six targets.

    `gold_LABEL` keeps the raters' own verdicts, for validation.
    """
    corpus = pd.concat([_load_set(data, name) for name in SETS], ignore_index=True)
    for pattern, replacement in _PLACEHOLDERS.items():
        corpus["text"] = corpus.text.map(lambda t, p=pattern, r=replacement: re.sub(p, r, t))
    corpus["held_out"] = corpus.text.map(is_held_out)
    return corpus


def is_held_out(text: str) -> bool:
    """Split by content, so that a text which stands in two sets is on one side in both."""
    return zlib.crc32(text.encode()) % 1000 < 1000 * _VALIDATION_SHARE


def _load_set(data: Path, name: str) -> pd.DataFrame:
    rows = pd.read_parquet(data / "train" / f"{name}.parquet")
    targets = pd.DataFrame(np.nan, index=rows.index, columns=list(LABELS))
    if (logits := data / "teacher" / f"{name}.parquet").exists():
        targets[:] = sigmoid(pd.read_parquet(logits)[list(LABELS)].to_numpy(float))
    names_group = rows.text.map(lambda text: bool(IDENTITY.search(text)))
    only_names_group = names_group & ~rows.text.map(lambda text: bool(RUDE.search(text)))
    targets[targets.gt(0.1).mul(only_names_group, axis=0)] = np.nan
    if SETS[name] in (_unlabelled, _olid, _toxic_spans):
        # It is blind to hate in mild words, too.
        targets.loc[names_group & ~(targets.toxic < 0.01), "identity_hate"] = np.nan
    SETS[name](rows, targets)
    if name == "jigsaw":
        targets = targets.join(rows[list(LABELS)].add_prefix("gold_"))
    elif name in _GOLD:
        targets["gold_toxic" if name == "olid" else "gold_identity_hate"] = rows[_GOLD[name]]
    return targets.assign(text=rows.text, set=name)
