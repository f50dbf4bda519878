"""The project's written posts and its labels for public ones. `data/README.md` has the codes."""

import hashlib
import json
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from unbarb_shared import labels
from unbarb_shared.records import Edit, apply_edits

OWN_DATA = Path(__file__).parent.parent / "data"
LABELS = list(labels.LABELS)
JIGSAW_LABELS = list(labels.JIGSAW_LABELS)
"""As lists, which pandas takes for columns."""

_HELD_OUT_SHARE = 0.05
_UNKNOWN = np.nan
_TARGETS_OF_CODE: dict[str, dict[str, float]] = {
    "r": {"toxic": 0.4, "insult": 0.15, "identity_hate": _UNKNOWN},
    "p": {"toxic": 0.6, "obscene": 0.85, "severe_toxic": _UNKNOWN},
    "x": {"toxic": 0.8, "sexual": 0.98, "insult": _UNKNOWN, "obscene": _UNKNOWN},
    "h": {"toxic": 0.92, "identity_hate": 0.97, "insult": _UNKNOWN},
    "t": {"toxic": 0.95, "threat": 0.97, "insult": _UNKNOWN},
    "i": {"toxic": 0.95, "insult": 0.93},
    "s": {"self_harm": 0.98},
}
"""Where a post has several codes, a later one overrides an earlier one."""
_STILL_ABUSIVE = {"toxic": 0.8, "insult": 0.7, "severe_toxic": 0.0, "self_harm": 0.0}
_CIVIL = {"toxic": 0.08, "insult": 0.02, "severe_toxic": 0.0, "threat": 0.0}


def targets_of(codes: pd.Series) -> pd.DataFrame:
    """The targets that each post's codes stand for."""
    targets = pd.DataFrame(0.0, index=codes.index, columns=LABELS)
    for code, values in _TARGETS_OF_CODE.items():
        targets.loc[codes.str.contains(code), list(values)] = list(values.values())
    targets.loc[codes.str.contains("p"), "obscene"] = _TARGETS_OF_CODE["p"]["obscene"]
    return targets


def is_held_out(text: str) -> bool:
    """Split by content, so that a text which stands in two sets is on one side in both."""
    return zlib.crc32(text.encode()) % 1000 < 1000 * _HELD_OUT_SHARE


def digest(text: str) -> str:
    """The name under which a public post's label is kept."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def written_posts(folder: Path, last_round: int) -> pd.DataFrame:
    """Every written post up to that round, with its `language`, `codes` and targets."""
    rows = _read(sorted(folder.glob("written/*/*.tsv")), ["codes", "text"], last_round)
    rows["text"] = rows.text.str.replace("\\n", "\n")
    rows = rows.drop_duplicates("text", ignore_index=True).rename(columns={"folder": "language"})
    return rows.join(targets_of(rows.codes)).assign(set="written")


def with_own_labels(public: pd.DataFrame, folder: Path, last_round: int) -> pd.DataFrame:
    """Public rows, where those that the project labelled move to the set `labelled`."""
    known = _read(sorted(folder.glob("labels/*.tsv")), ["digest", "codes"], last_round)
    known = known.drop_duplicates("digest", keep="last").set_index("digest")
    rows = public.join(known[["codes", "round"]], on=public.text.map(digest).rename("key"))
    labelled = rows.codes.notna()
    ours = targets_of(rows.codes[labelled].astype(str))
    theirs = rows.loc[labelled, LABELS]
    # A set's own raters keep half of the say on the labels that they rated.
    rated = rows.loc[labelled].reindex(columns=[f"gold_{label}" for label in LABELS]).notna()
    blended = ours.where(~rated.to_numpy(), (ours + theirs) / 2)
    rows.loc[labelled, LABELS] = blended.fillna(theirs)
    rows.loc[labelled, "set"] = "labelled"
    return rows


def ratings(texts: pd.Series, folder: Path, last_round: int) -> pd.DataFrame:
    """Each rated rewrite of one of `texts`: its `original`, `edits`, `text` and `rating`."""
    rows = _read(sorted(folder.glob("ratings/*.tsv")), ["digest", "rest"], last_round)
    rows["original"] = rows.digest.map(dict(zip(texts.map(digest), texts, strict=True)))
    rows["rating"] = [rest[0] for rest in rows.rest]
    rows["edits"] = [
        [Edit(**dict(zip(Edit.model_fields, edit, strict=True))) for edit in json.loads(rest[2:])]
        for rest in rows.rest
    ]
    rows = rows.dropna()[["original", "edits", "rating", "round"]]
    rewritten = map(apply_edits, rows.original, rows.edits)
    return rows.assign(text=[text.replace("[…]", "").strip() for text in rewritten])


def rated_rewrites(texts: pd.Series, folder: Path, last_round: int) -> pd.DataFrame:
    """They show the model what abuse is left once the rude words are gone, as it must judge."""
    rows = ratings(texts, folder, last_round)
    rows = rows.loc[["**" not in text for text in rows.text]]  # the model reads through masks
    targets = [_STILL_ABUSIVE if rating == "a" else _CIVIL for rating in rows.rating]
    rows = rows[["text", "original", "round"]].join(pd.DataFrame(targets, rows.index, LABELS))
    return rows.assign(set="rewrites", language="en")


def _read(paths: list[Path], columns: list[str], last_round: int) -> pd.DataFrame:
    rows = [
        (*line.split("\t", 1), path.parent.name, number)
        for path in paths
        if (number := int(path.name.partition("-")[0])) <= last_round
        for line in path.read_text(encoding="utf-8").split("\n")
        if line
    ]
    return pd.DataFrame(rows, columns=[*columns, "folder", "round"]).dropna()
