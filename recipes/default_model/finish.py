"""Make a cascade's folder from its trained reader: export it, distil its gate, and calibrate."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.torch import load_model, save_model

from recipes.default_model.mixture import as_examples, draw_round
from recipes.default_model.own_data import LABELS
from recipes.default_model.plans import PLANS, Plan
from recipes.default_model.settings import cascade_manifest, exits_for_distilling
from recipes.default_model.train_reader import load_reader
from unbarb_classifier.dataset import Dataset
from unbarb_classifier.models.cores import usable_cores
from unbarb_classifier.models.networks import Logits, Network
from unbarb_classifier.training.cascade.assemble import (
    calibrate,
    write_gate,
    write_reader,
)
from unbarb_classifier.training.cascade.network import Gate
from unbarb_classifier.training.cascade.train_gate import train_gate
from unbarb_classifier.training.fit import Tokens
from unbarb_classifier.training.rehearsal import REHEARSAL
from unbarb_shared.records import Post
from unbarb_shared.text import sentences

logger = logging.getLogger(__name__)

_GATE_EPOCHS = 3
_REHEARSED = 3000
_SHARE = 20_000
_GATE_SHARES = dict.fromkeys(
    ["measuring_hate_speech", "hatexplain", "davidson", "toxic_spans", "jigsaw_partial"], 0.4
) | {"cold": 0.3, "offenseval": 0.5, "parallel": 0.5, "unlabelled": 0.5}
"""Of the large sets that teach little for their length. The gate learns all of any other."""
_CUT_INTO_SENTENCES = 40_000
"""The gate also judges single sentences, to find a text's calm ends."""
_HARMLESS_JIGSAW_WEIGHT = 3.0


def finish(
    name: str, corpus: pd.DataFrame, work: Path, folder: Path, version: str, last_round: int
) -> None:
    """Write the cascade to `folder`, with the reader as that round left it."""
    plan, manifest = PLANS[name], cascade_manifest(name, version)
    tokenizer, reader = load_reader(name, work, last_round)
    examples = as_examples(rows_for_gate(corpus, plan, last_round), tokenizer, plan, seed=0)
    tokens = examples.tokens
    write_reader(folder, manifest, reader, tokenizer, tokens)
    gate = Gate.from_reader(reader, len(LABELS), plan.gate_width)
    if (checkpoint := work / f"{name}-{last_round}-gate.safetensors").exists():
        load_model(gate, checkpoint)
    else:
        if not (read := work / f"{name}-{last_round}-logits.npy").exists():
            logger.info("%s: the reader scores %d texts for the gate", name, len(tokens))
            parts = [folder / file for file in manifest.reader_files]
            np.save(
                read, _on_all_cores(Network(parts, len(LABELS), exits_for_distilling()), tokens)
            )
        train_gate(gate, examples, np.load(read), _GATE_EPOCHS, rate=3e-3, word_rate=1e-2)
        save_model(gate, str(checkpoint))
    write_gate(folder, gate, tokens)
    written = corpus[(corpus.set == "written") & plan.is_routed_here(corpus)]
    rehearsed = written.text[~written.held_out].sample(_REHEARSED, random_state=0)
    lines = "".join(" ".join(text.split()) + "\n" for text in rehearsed)
    (folder / REHEARSAL).write_text(lines, encoding="utf-8")
    calibrate(folder, manifest, held_out(corpus, plan))


def _on_all_cores(network: Network, tokens: Tokens) -> Logits:
    shares = [tokens[start : start + _SHARE] for start in range(0, len(tokens), _SHARE)]
    with ThreadPoolExecutor(usable_cores()) as pool:
        return np.concatenate(list(pool.map(network, shares)))


def rows_for_gate(corpus: pd.DataFrame, plan: Plan, last_round: int) -> pd.DataFrame:
    """The rows that the cascade is for, its variations, and sentences cut from longer rows."""
    rows = corpus[~corpus.held_out & plan.is_routed_here(corpus)]
    share = rows.set.map(_GATE_SHARES).fillna(1.0)
    rows = rows[np.random.default_rng(0).random(len(rows)) < share]
    drawn = draw_round(corpus, plan, last_round)
    written = rows[rows.set == "written"]
    cut = [
        text[start:end]
        for text in rows.text.sample(_CUT_INTO_SENTENCES, random_state=0)
        if len(spans := sentences(text)) > 1
        for start, end in spans[:1] + spans[1:][-2:]
    ]
    unlabelled = pd.DataFrame({"text": cut, "set": "sentences"})
    varied = drawn[~drawn.text.isin(corpus.text)]
    return pd.concat([rows, written, varied, unlabelled], ignore_index=True)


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
