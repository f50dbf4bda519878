"""`fast`: the default model, trained further on the user's posts by the steps of its own recipe.

It keeps the standard labels. Those that the data lacks are learnt again from the default model, on
the user's posts and on a sample of the posts that it was built from, so that it forgets less.
"""

import random
import shutil
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.language import stretches
from unbarb_classifier.models.by_language import BUNDLED, CASCADES, route
from unbarb_classifier.models.cascade import Cascade
from unbarb_classifier.models.cascade_manifest import Band, CascadeManifest
from unbarb_classifier.models.folder import Manifest
from unbarb_classifier.training.cascade.assemble import (
    REHEARSAL,
    calibrate,
    write_gate,
    write_reader,
)
from unbarb_classifier.training.cascade.encoding import encode
from unbarb_classifier.training.cascade.export import import_gate, import_reader
from unbarb_classifier.training.cascade.misspell import some_misspelled
from unbarb_classifier.training.cascade.network import Gate, Reader, Verdict
from unbarb_classifier.training.cascade.train_gate import train_gate
from unbarb_classifier.training.fit import Examples, Tokens, predict
from unbarb_classifier.training.job import Fields, Job
from unbarb_classifier.training.neural import fit_job

_LEAST_SHARE_OF_POSTS = 0.1
"""A cascade that would read fewer of the posts is copied as it is, unless there are new labels."""
_REHEARSED_PER_POST = 2
_REHEARSED_WEIGHT = 0.5
_PRESUMED_WEIGHT = 0.2
_BATCH_TOKENS = 2048
_WORTH_A_READING = -1.0
"""From this logit of the reader's, the gate must have asked it."""
_NEVER = 100.0
"""A logit that no verdict reaches."""


def fast(job: Job) -> Fields:
    """Train the cascades that read the posts' languages, and copy the other."""
    default = Manifest.read(BUNDLED)
    labels = list(dict.fromkeys([*default.labels, *job.training.labels]))
    is_read = np.array([list(map(bool, route(stretches(text)))) for text in job.training.texts])
    for name, rows in zip(CASCADES, is_read.T, strict=True):
        if rows.mean() >= _LEAST_SHARE_OF_POSTS or labels != default.labels:
            # The multilingual cascade reads English too, and carries what it learns there over.
            data = job.training.rows(rows) if name == "english" and rows.any() else job.training
            _train_cascade(job, data, labels, name)
        else:
            shutil.copytree(BUNDLED / name, job.folder / name)
    return default.model_dump(exclude={"name", "version"}) | {"labels": labels}


def _train_cascade(job: Job, data: Dataset, labels: list[str], name: str) -> None:
    settings, start, folder = job.settings, BUNDLED / name, job.folder / name
    torch.manual_seed(settings.seed)
    manifest = CascadeManifest.read(start)
    tokenizer = Tokenizer.from_file(str(start / "tokenizer.json"))
    reader = import_reader([start / file for file in manifest.reader_files])
    gate = import_gate(start / "gate.onnx")
    for verdict in (*(verdict for _, verdict in reader.parts()), gate.verdict):
        _widen(verdict, manifest, len(labels))
    texts, targets, weights = _rows(data, labels, start, settings.seed)
    tokens = encode(some_misspelled(texts, 0.1, settings.seed), tokenizer, manifest.normalizer)
    rate = 4e-5 if labels == manifest.labels else 1e-4
    examples = Examples(tokens, targets, weights)
    fit_job(job, reader, examples, epochs=2, rate=rate)
    read = predict(reader, tokens, _BATCH_TOKENS, settings.device)[:, -1]
    train_gate(gate, examples, read, 3, rate=1e-3, seed=settings.seed, device=settings.device)

    held = job.validation
    held_tokens = encode(held.texts, tokenizer, manifest.normalizer)
    _fit_manifest(manifest, labels, reader, gate, held_tokens)
    write_reader(folder, manifest, reader, tokenizer, tokens)
    write_gate(folder, gate, tokens)
    calibrate(
        folder, manifest, Dataset(held.posts, labels, _in_columns(held, labels), held.weights)
    )


def _widen(verdict: Verdict, manifest: CascadeManifest, labels: int) -> None:
    """Take the default model's calibration into the head, and add a row for each new label."""
    old, scale = verdict.head, torch.tensor(manifest.scale)
    verdict.head = head = torch.nn.Linear(old.in_features, labels)
    head.bias.data.fill_(-2.0)
    head.weight.data[: len(scale)] = old.weight.data * scale[:, None]
    head.bias.data[: len(scale)] = old.bias.data * scale + torch.tensor(manifest.bias)


def _rows(
    data: Dataset, labels: list[str], start: Path, seed: int
) -> tuple[list[str], NDArray[np.float32], NDArray[np.float32]]:
    """The texts to train on, with their targets and weights."""
    known = (start / REHEARSAL).read_text(encoding="utf-8").splitlines()
    count = min(len(known), _REHEARSED_PER_POST * len(data))
    texts = [*data.texts, *random.Random(seed).sample(known, count)]
    default = Cascade(start)
    targets = np.full((len(texts), len(labels)), np.nan, np.float32)
    weights = np.full_like(targets, _REHEARSED_WEIGHT)
    targets[:, : len(default.labels)] = default.probabilities(texts)
    # Or a new label would fire on any text that is unlike the user's posts.
    targets[len(data) :, len(default.labels) :] = 0.0
    weights[len(data) :, len(default.labels) :] = _PRESUMED_WEIGHT
    own = [labels.index(label) for label in data.labels]
    targets[: len(data), own] = data.targets
    weights[: len(data), own] = data.relative_weights
    return texts, targets, weights


def _in_columns(data: Dataset, labels: list[str]) -> NDArray[np.float32]:
    targets = np.full((len(data), len(labels)), np.nan, np.float32)
    targets[:, [labels.index(label) for label in data.labels]] = data.targets
    return targets


def _fit_manifest(
    manifest: CascadeManifest, labels: list[str], reader: Reader, gate: Gate, tokens: Tokens
) -> None:
    """The thresholds are chosen later and may lie anywhere, so only harmless texts stop early."""

    def calibrated(logits: list[float]) -> list[float]:
        moved = (np.array(logits) * manifest.scale + manifest.bias).round(2).tolist()
        return [*moved, *[min(moved)] * len(labels)][: len(labels)]

    read = predict(reader, tokens, _BATCH_TOKENS, "cpu")[:, -1].T
    foreseen = predict(gate, tokens, _BATCH_TOKENS, "cpu").T
    # The gate opens sooner than usual for a label on which it overlooks what the reader finds.
    manifest.gate_opens = [
        round(min(usual, np.percentile(np.append(seen[found > _WORTH_A_READING], 0), 2) - 1), 2)
        for found, seen, usual in zip(read, foreseen, calibrated(manifest.gate_opens), strict=True)
    ]
    band = Band(low=manifest.gate_opens, high=[_NEVER] * len(labels))
    manifest.early_exits = [band] * len(manifest.early_exits)
    manifest.labels = labels
