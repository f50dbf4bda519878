"""Make a cascade's folder from its trained reader: export it, distil its gate, and calibrate."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.torch import load_model, save_model

from recipes.default_model.mixture import draw_round
from recipes.default_model.own_data import LABELS
from recipes.default_model.plans import PLANS, Plan
from recipes.default_model.settings import cascade_manifest, exits_for_distilling
from recipes.default_model.train_reader import load_reader
from unbarb_classifier.dataset import Dataset
from unbarb_classifier.models.networks import Network
from unbarb_classifier.training.cascade.assemble import (
    REHEARSAL,
    calibrate,
    write_gate,
    write_reader,
)
from unbarb_classifier.training.cascade.encoding import encode
from unbarb_classifier.training.cascade.misspell import some_misspelled
from unbarb_classifier.training.cascade.network import Gate
from unbarb_classifier.training.cascade.train_gate import train_gate
from unbarb_shared.records import Post

logger = logging.getLogger(__name__)

_GATE_EPOCHS = 3
_REHEARSED = 3000
_SHORT_CHARACTERS = 160
_SHARE_OF_LONG_TEXTS = 0.2
_HARMLESS_JIGSAW_WEIGHT = 3.0


def finish(name: str, corpus: pd.DataFrame, work: Path, folder: Path, version: str) -> None:
    """Write the cascade to `folder`."""
    plan, manifest = PLANS[name], cascade_manifest(name, version)
    tokenizer, reader = load_reader(name, work, len(plan.rounds) - 1)
    texts = texts_for_gate(corpus, plan)
    tokens = encode(some_misspelled(texts, 0.05, seed=0), tokenizer, plan.normalizer)
    write_reader(folder, manifest, reader, tokenizer, tokens)
    gate = Gate.from_reader(reader, len(LABELS), plan.gate_width)
    if (checkpoint := work / f"{name}-gate.safetensors").exists():
        load_model(gate, checkpoint)
    else:
        logger.info("%s: the reader scores %d texts for the gate", name, len(tokens))
        parts = [folder / file for file in manifest.reader_files]
        logits = Network(parts, len(LABELS), exits_for_distilling())(tokens)
        train_gate(gate, tokens, logits, _GATE_EPOCHS, rate=3e-3, word_rate=1e-2)
        save_model(gate, str(checkpoint))
    write_gate(folder, gate, tokens)
    written = corpus[(corpus.set == "written") & plan.is_routed_here(corpus)]
    rehearsed = written.text[~written.held_out].sample(_REHEARSED, random_state=0)
    lines = "".join(" ".join(text.split()) + "\n" for text in rehearsed)
    (folder / REHEARSAL).write_text(lines, encoding="utf-8")
    calibrate(folder, manifest, held_out(corpus, plan))


def texts_for_gate(corpus: pd.DataFrame, plan: Plan) -> list[str]:
    """The last round's rows, and the short texts of the languages that the cascade is for."""
    rows = corpus[~corpus.held_out & plan.is_routed_here(corpus)]
    chance = np.random.default_rng(0).random(len(rows))
    share = np.where(rows.text.str.len() < _SHORT_CHARACTERS, 1, _SHARE_OF_LONG_TEXTS)
    drawn = draw_round(corpus, plan, len(plan.rounds) - 1)
    return [*rows.text[chance < share * plan.gate_share], *drawn.text[drawn.set != "jigsaw"]]


def held_out(corpus: pd.DataFrame, plan: Plan) -> Dataset:
    """The held-out rows that raters or the project judged, with Jigsaw at its natural balance."""
    rows = corpus[corpus.held_out & plan.is_routed_here(corpus)]
    gold = rows.reindex(columns=[f"gold_{label}" for label in LABELS]).set_axis(LABELS, axis=1)
    targets = gold.fillna(rows[LABELS][rows.codes.notna()]).dropna(how="all")
    rows = rows.loc[targets.index]
    posts = [Post(source=row.source, id=str(row.Index), text=row.text) for row in rows.itertuples()]
    is_thinned = (rows.source == "jigsaw") & (rows.gold_toxic == 0)
    weights = np.where(is_thinned, _HARMLESS_JIGSAW_WEIGHT, 1.0)
    return Dataset(posts, LABELS, targets.to_numpy(np.float32), weights)
