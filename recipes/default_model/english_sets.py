"""Turn each public English data set into soft targets.

A target is NaN where a set says nothing about that label. Where raters are silent, toxic-bert
speaks; its logits lie in `teacher/`. It takes the naming of a group for abuse, so it is not
believed when it accuses a text that names one and holds no rude word.
"""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from recipes.default_model.own_data import JIGSAW_LABELS, LABELS
from unbarb_classifier.models.probability import sigmoid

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
_MAY_BE_SEXUAL = re.compile(
    r"sex|porn|nude|naked|boob|\btit|horny|penis|vagina|\bcum|blow ?job|masturbat|\bcock|\bdick"
    r"|puss[yi]|\banal|\brap(?:e|ing)|\bsuck|fuck(?:ed|ing)? (?:her|him|me|my|your)|\bass\b",
    re.IGNORECASE,
)
_MAY_BE_SELF_HARM = re.compile(
    r"suicid|self.?harm|\bkms\b|(?:to|wanna) die|end (?:it|my life)|kill me|(?:was|were) dead"
    r"|(?:kill|cut|hurt|hate|hang|shoot)\w* myself",
    re.IGNORECASE,
)
PLACEHOLDERS = {
    r"<user>|\[USER\]": "@user",
    r"\[URL\]|\bURL\b": "http://t.co",
    r"<number>": "20",
    r"<\w+>": "",
    r"\[RELIGION\]": "Christian",
    r" ?['’] ?(?=(?:t|s|re|m|ve|ll|d)\b)": "'",
    r"\\n": " ",
}

Targets = Callable[[pd.DataFrame, pd.DataFrame], None]
"""Overwrites toxic-bert's targets (second) with what a set's own labels (first) say."""


def _jigsaw(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    gold = rows[JIGSAW_LABELS].astype(float)
    targets[JIGSAW_LABELS] = (gold + targets[JIGSAW_LABELS].fillna(gold)) / 2


def _jigsaw_partial(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    targets.loc[rows.toxic == 0, JIGSAW_LABELS] = 0.0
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


def _implicit_hate(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    _hate(rows.identity_hate, targets, sure=0.85)


def _rated_in_context(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    # The raters saw the thread and let swearing pass, so their verdicts are softened.
    for label in {"toxic", "insult", "identity_hate"} & set(rows.columns):
        targets[label] = 0.02 + 0.75 * rows[label]
    swears = rows.text.map(lambda text: bool(RUDE.search(text)))
    targets.loc[swears & (rows.toxic == 0), "toxic"] = np.nan
    targets.loc[~swears & (rows.toxic == 0), ["threat", "obscene", "severe_toxic"]] = 0.0


def _sbic(rows: pd.DataFrame, targets: pd.DataFrame) -> None:
    for label in ("toxic", "identity_hate", "sexual"):
        targets[label] = 0.9 * rows[label]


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
    "implicit_hate": _implicit_hate,
    "cad": _rated_in_context,
    "toxichat": _rated_in_context,
    "sbic": _sbic,
    "paradetox": _unlabelled,
    "plain_tweets": _unlabelled,
    "plain_reddit": _unlabelled,
}
_GOLD = {
    "jigsaw": {label: label for label in JIGSAW_LABELS},
    "olid": {"toxic": "offensive"},
    "dynahate": {"identity_hate": "hate"},
    "edos": {"identity_hate": "sexist"},
    "hatemoji": {"identity_hate": "hateful"},
    "implicit_hate": {"identity_hate": "identity_hate"},
}
"""The columns that hold the raters' own verdicts, which are kept as `gold_LABEL`."""


def english_sets(data: Path) -> pd.DataFrame:
    """Every English set in `data/train` as one table: `text`, `set` and the targets."""
    return pd.concat([_load_set(data, name) for name in SETS], ignore_index=True)


def _load_set(data: Path, name: str) -> pd.DataFrame:
    rows = pd.read_parquet(data / "train" / f"{name}.parquet")
    targets = pd.DataFrame(np.nan, index=rows.index, columns=LABELS)
    if (logits := data / "teacher" / f"{name}.parquet").exists():
        targets[JIGSAW_LABELS] = sigmoid(pd.read_parquet(logits)[JIGSAW_LABELS].to_numpy(float))

    def holds(pattern: re.Pattern[str]) -> pd.Series:
        return rows.text.map(lambda text: bool(pattern.search(text)))

    names_group, may_be_self_harm = holds(IDENTITY), holds(_MAY_BE_SELF_HARM)
    misleading = (names_group & ~holds(RUDE)) | may_be_self_harm
    targets[targets.gt(0.1).mul(misleading, axis=0)] = np.nan
    if SETS[name] in (_unlabelled, _olid, _toxic_spans):
        # It is blind to hate in mild words, too.
        targets.loc[names_group & ~(targets.toxic < 0.01), "identity_hate"] = np.nan
    targets.loc[~holds(_MAY_BE_SEXUAL), "sexual"] = 0.0
    targets.loc[~may_be_self_harm, "self_harm"] = 0.0
    SETS[name](rows, targets)
    gold = {f"gold_{label}": rows[column] for label, column in _GOLD.get(name, {}).items()}
    return targets.assign(text=rows.text, set=name, language="en", **gold)
