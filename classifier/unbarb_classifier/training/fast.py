"""`fast`: the default model, trained further on the user's posts by the steps of its own recipe.

It keeps the six labels. Those that the data lacks are learnt again from the default model, on the
user's posts and on the recipe's contrasts, so that threats are still found and groups still spared.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer

from recipes.default_model.contrasts import Grammar, contrasts
from unbarb_classifier.dataset import Dataset
from unbarb_classifier.models.cascade import BUNDLED, Cascade, CascadeManifest
from unbarb_classifier.models.model import Model
from unbarb_classifier.training.cascade.assemble import assemble
from unbarb_classifier.training.cascade.export import import_gate, import_reader
from unbarb_classifier.training.cascade.misspell import some_misspelled
from unbarb_classifier.training.cascade.network import Gate, Reader
from unbarb_classifier.training.cascade.train_gate import train_gate
from unbarb_classifier.training.cascade.wordpiece import encode
from unbarb_classifier.training.fit import Examples, Tokens, predict
from unbarb_classifier.training.job import Fields, Job
from unbarb_classifier.training.neural import fit_job

_MOST_CONTRASTS = 8000
_KEPT_WEIGHT = 0.5
_BATCH_TOKENS = 2048
_WORTH_A_READING = -1.0
"""From this logit of the reader's, the gate must have asked it."""


def fast(job: Job) -> Fields:
    """See the module."""
    settings, manifest = job.settings, CascadeManifest.read(BUNDLED)
    torch.manual_seed(settings.seed)
    tokenizer = Tokenizer.from_file(str(BUNDLED / "tokenizer.json"))
    labels = list(dict.fromkeys([*manifest.labels, *job.training.labels]))
    reader, gate = import_reader(BUNDLED / "reader.onnx"), import_gate(BUNDLED / "gate.onnx")
    for network in (reader, gate):
        _widen_head(network, manifest, len(labels))
    rows = _examples(job, labels, tokenizer)
    fit_job(job, reader, rows, epochs=2, rate=5e-5 if labels == manifest.labels else 1.5e-4)
    train_gate(gate, reader, rows.tokens, settings.device, rate=1e-3, seed=settings.seed)

    held = job.validation
    usual = [*manifest.gate_opens, *[min(manifest.gate_opens)] * len(labels)][: len(labels)]
    manifest.labels, manifest.ngram_share = labels, []
    manifest.gate_opens = _gate_opens(reader, gate, encode(held.texts, tokenizer), usual)
    held = Dataset(held.posts, labels, _in_columns(held, labels), held.weights)
    assemble(job.folder, manifest, reader, gate, tokenizer, rows.tokens, held)
    return manifest.model_dump(exclude={"name", "version", "english_only"})


def _widen_head(network: Reader | Gate, manifest: CascadeManifest, labels: int) -> None:
    """Take the default model's calibration into the head, and add a row for each new label."""
    old, scale = network.head, torch.tensor(manifest.scale)
    network.head = head = torch.nn.Linear(old.in_features, labels)
    head.bias.data.fill_(-2.0)
    head.weight.data[: len(scale)] = old.weight.data * scale[:, None]
    head.bias.data[: len(scale)] = old.bias.data * scale + torch.tensor(manifest.bias)


def _examples(job: Job, labels: list[str], tokenizer: Tokenizer) -> Examples:
    data, seed = job.training, job.settings.seed
    count = min(_MOST_CONTRASTS, 2 * len(data))
    texts = [*data.texts, *contrasts(Grammar(seed)).text.sample(count, random_state=seed)]
    default = Model(Cascade())
    targets = np.full((len(texts), len(labels)), np.nan, np.float32)
    weights = np.full_like(targets, _KEPT_WEIGHT)
    judged = slice(len(data) if set(default.labels) <= set(data.labels) else 0, None)
    targets[judged, : len(default.labels)] = default.matrix(texts[judged])
    own = [labels.index(label) for label in data.labels]
    targets[: len(data), own] = data.targets
    weights[: len(data), own] = data.relative_weights
    return Examples(encode(some_misspelled(texts, 0.1, seed), tokenizer), targets, weights)


def _in_columns(data: Dataset, labels: list[str]) -> NDArray[np.float32]:
    targets = np.full((len(data), len(labels)), np.nan, np.float32)
    targets[:, [labels.index(label) for label in data.labels]] = data.targets
    return targets


def _gate_opens(reader: Reader, gate: Gate, tokens: Tokens, usual: list[float]) -> list[float]:
    """Sooner than usual for a label on which the gate overlooks what the reader finds."""
    read, foreseen = (
        predict(network, tokens, _BATCH_TOKENS, "cpu").T for network in (reader, gate)
    )
    return [
        round(min(default, np.percentile(np.append(seen[found > _WORTH_A_READING], 0), 2) - 1), 2)
        for found, seen, default in zip(read, foreseen, usual, strict=True)
    ]
