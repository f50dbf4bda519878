"""The default model's settings, and its check on the rows held out."""

import logging
import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.evaluation.scored import Scored
from unbarb_classifier.models.cascade import CascadeManifest
from unbarb_classifier.models.model import load_model
from unbarb_classifier.training.cascade.wordpiece import WINDOW
from unbarb_shared.labels import LABELS
from unbarb_shared.records import Post

logger = logging.getLogger(__name__)

_HARMLESS_JIGSAW_WEIGHT = 3.0


def default_manifest(version: str) -> CascadeManifest:
    """Chosen on the held-out rows."""
    return CascadeManifest(
        runtime="cascade",
        name="unbarb",
        version=version,
        labels=list(LABELS),
        # Near the best F1, but `toxic` and `identity_hate` stay at even odds for few false flags.
        thresholds=dict(zip(LABELS, [0.5, 0.3, 0.3, 0.3, 0.2, 0.5], strict=True)),
        window=WINDOW,
        # Sooner for threats and hate, whose words are milder.
        gate_opens=[-3.5, -4.5, -3.5, -4.5, -3.5, -4.5],
        gate_ramp=1.0,
        ngram_share=[0.25, 0.25, 0.2, 0.2, 0.2, 0.12],
        scale=[1.0] * len(LABELS),
        bias=[0.0] * len(LABELS),
    )


def held_out(corpus: pd.DataFrame) -> Dataset:
    """The rows that have raters' own verdicts, with Jigsaw back at its natural balance."""
    gold = [f"gold_{label}" for label in LABELS]
    rows = corpus[corpus.held_out & corpus[gold].notna().any(axis=1)]
    posts = [Post(source=row.set, id=str(row.Index), text=row.text) for row in rows.itertuples()]
    weights = np.where((rows.set == "jigsaw") & (rows.gold_toxic == 0), _HARMLESS_JIGSAW_WEIGHT, 1)
    return Dataset(posts, list(LABELS), rows[gold].to_numpy(np.float32), weights)


def log_checks(folder: Path, data: Dataset) -> None:
    """Each set's mean AUC, and how many of the probe sentences are flagged."""
    model = load_model(str(folder))
    scored, sets = Scored(model, data), np.array([post.source for post in data.posts])
    for name in np.unique(sets):
        aucs = [scored.ranking(label, sets == name).auc for label in LABELS]
        logger.info("held-out %s: AUC %.4f", name, np.nanmean(aucs))
    probes = tomllib.loads(files(__package__).joinpath("probes.toml").read_text("utf-8"))
    for kind, sentences in probes.items():
        flagged = model.matrix(sentences.strip().splitlines()) >= [*model.thresholds.values()]
        logger.info("%s probes: %d of %d flagged", kind, flagged.any(axis=1).sum(), len(flagged))
