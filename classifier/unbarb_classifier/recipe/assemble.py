"""Describe and calibrate a model folder."""

import logging
import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from tokenizers import Tokenizer

from unbarb_classifier.cascade import Cascade, Manifest
from unbarb_classifier.recipe.mixture import WINDOW
from unbarb_shared.labels import LABELS

logger = logging.getLogger(__name__)

# Chosen on the held-out rows. The gate opens sooner for threats and hate, whose words are milder.
_GATE_OPENS = [-3.5, -4.5, -3.5, -4.5, -3.5, -4.5]
_NGRAM_SHARE = [0.25, 0.25, 0.2, 0.2, 0.2, 0.12]
# Near the best F1, but `toxic` and `identity_hate` stay at even odds to keep false flags rare.
_THRESHOLDS = dict(zip(LABELS, [0.5, 0.3, 0.4, 0.3, 0.4, 0.5], strict=True))
_HARMLESS_JIGSAW_WEIGHT = 3.0


def assemble(corpus: pd.DataFrame, tokenizer: Tokenizer, folder: Path, version: str) -> None:
    """Complete a folder that holds the two networks and `ngrams.npz`."""
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    manifest = Manifest(
        name="unbarb",
        version=version,
        labels=list(LABELS),
        thresholds=_THRESHOLDS,
        window=WINDOW,
        gate_opens=_GATE_OPENS,
        gate_ramp=1.0,
        ngram_share=_NGRAM_SHARE,
        scale=[1.0] * len(LABELS),
        bias=[0.0] * len(LABELS),
    )
    (folder / "model.json").write_text(manifest.model_dump_json())
    held_out = corpus[corpus.held_out & corpus.filter(like="gold_").notna().any(axis=1)]
    logits = pd.DataFrame(Cascade(folder).logits(list(held_out.text)), held_out.index, LABELS)
    manifest.scale, manifest.bias = _calibrate(held_out, logits)
    (folder / "model.json").write_text(manifest.model_dump_json(indent=2) + "\n")
    logger.info("held-out AUC: %s", _aucs(held_out, logits))
    logger.info("probes flagged: %s", _probe(Cascade(folder)))


def _aucs(rows: pd.DataFrame, logits: pd.DataFrame) -> dict[str, float]:
    """The AUC for each set and each label that its raters gave."""
    return {
        f"{name} {label}": round(roc_auc_score(part[f"gold_{label}"], logits[label][part.index]), 4)
        for name, part in rows.groupby("set")
        for label in LABELS
        if part[f"gold_{label}"].notna().all()
    }


def _calibrate(rows: pd.DataFrame, logits: pd.DataFrame) -> tuple[list[float], list[float]]:
    """Platt scaling on the raters' own verdicts, with Jigsaw back at its natural balance."""
    thinned = (rows.set == "jigsaw") & (rows.gold_toxic == 0)
    weights = np.where(thinned, _HARMLESS_JIGSAW_WEIGHT, 1.0)
    scale, bias = [], []
    for label in LABELS:
        known = rows[f"gold_{label}"].notna()
        line = LogisticRegression(C=100).fit(
            logits.loc[known, [label]], rows[f"gold_{label}"][known], weights[known]
        )
        scale.append(round(line.coef_.item(), 3))
        bias.append(round(line.intercept_.item(), 3))
    return scale, bias


def _probe(model: Cascade) -> dict[str, str]:
    probes = tomllib.loads(files(__package__).joinpath("probes.toml").read_text("utf-8"))
    shares = {}
    for kind, sentences in probes.items():
        scored = model.score(sentences.strip().splitlines())
        flagged = sum(any(s[label] >= t for label, t in model.thresholds.items()) for s in scored)
        shares[kind] = f"{flagged} of {len(scored)}"
    return shares
