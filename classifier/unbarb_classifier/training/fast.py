"""`fast`: the default model, or one that `fast` made, trained further on the user's posts.

Wherever the posts give no label, it is held to its earlier answers, both on them and on posts that
the default model was built from. Its calibration and its cascades' constants are kept.
"""

import logging
import random
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.language import stretches
from unbarb_classifier.models.by_language import BUNDLED, CASCADES, route
from unbarb_classifier.models.cascade_manifest import CascadeManifest
from unbarb_classifier.models.folder import Manifest
from unbarb_classifier.training import new_labels
from unbarb_classifier.training.cascade.assemble import write_gate, write_reader
from unbarb_classifier.training.cascade.encoding import encode
from unbarb_classifier.training.cascade.export import import_gate, import_reader
from unbarb_classifier.training.fit import Examples, Tokens
from unbarb_classifier.training.job import Fields, Job
from unbarb_classifier.training.options import TrainingOptions
from unbarb_classifier.training.rehearsal import rehearsed
from unbarb_classifier.training.tuning import Lesson, Pace, tune

logger = logging.getLogger(__name__)

_FEWEST_POSTS = 10
"""A cascade that would read fewer is copied as it is, unless there are new labels."""
_MANY_POSTS = 2000
_LIGHT = Pace(rate=1e-4, word_rate=1e-2, epsilon=3e-2)
_DEEP = Pace(rate=1e-4, word_rate=1e-3, epsilon=1e-5, is_deep=True)
"""For many posts, or a new label."""
_GATE = Pace(rate=1e-4, word_rate=0.3, epsilon=1e-2)
_POSTS_SEEN, _EPOCHS = 2000, (2, 4)
_STEPS, _BATCH_TOKENS = 150, (200, 3072)
_FEWEST_REHEARSED = 120
"""In an epoch. Otherwise there is one for every two posts."""
_HELD_WEIGHT = 1.0
_PRESUMED_WEIGHT = 0.2
_QUEUED_ABUSE_WEIGHT = 0.3
"""A queue lacks the harmless posts that passed, so its abuse makes all such posts look abusive."""
_RANGE_SAMPLE = 400


def fast(job: Job) -> Fields:
    """Train the cascades that read the posts' languages, and copy the other."""
    start = job.settings.start or BUNDLED
    manifest = Manifest.read(start)
    labels = list(dict.fromkeys([*manifest.labels, *job.training.labels]))
    has_new_labels = labels != manifest.labels
    training = replace(job.training, weights=job.training.weights / job.training.weights.mean())
    training = training if job.unlabelled else _with_caution(training)
    routes = [route(stretches(text)) for text in (*training.texts, *job.unlabelled)]
    for name, parts in zip(CASCADES, zip(*routes, strict=True), strict=True):
        data = _as_read(training, parts[: len(training)])
        unlabelled = [part for part in parts[len(training) :] if part]
        if has_new_labels and name == "multilingual":
            data = training  # it reads English too, and carries what it learns there over
        if len(data) >= _FEWEST_POSTS or has_new_labels:
            logger.info("the %s cascade learns from %s posts", name, f"{len(data):,}")
            _train_cascade(start / name, job.folder / name, data, unlabelled, labels, job.settings)
        else:
            shutil.copytree(start / name, job.folder / name)
    return manifest.model_dump(exclude={"name", "version"}) | {"labels": labels}


def _with_caution(data: Dataset) -> Dataset:
    if not data.complete_from:
        return data
    logger.warning(
        "a review queue lacks the posts that rightly passed, so the figures cannot show how many "
        "more of them are flagged: give some of your posts as they come with --unlabelled"
    )
    factors = np.where(data.positive.any(axis=1), _QUEUED_ABUSE_WEIGHT, 1)
    return replace(data, weights=data.weights * factors)


def _as_read(data: Dataset, parts: tuple[str, ...]) -> Dataset:
    """The part of each post that a cascade reads. A label is not blamed on a small part."""
    shares = np.array([len(part) / len(text) for part, text in zip(parts, data.texts, strict=True)])
    posts = [p.model_copy(update={"text": part}) for p, part in zip(data.posts, parts, strict=True)]
    targets = np.where(data.positive & (shares < 0.5)[:, None], np.nan, data.targets)
    read = Dataset(posts, data.labels, targets, data.weights)
    return read.rows((shares > 0) & read.known.any(axis=1))


def _train_cascade(
    start: Path,
    folder: Path,
    data: Dataset,
    unlabelled: Sequence[str],
    labels: list[str],
    settings: TrainingOptions,
) -> None:
    torch.manual_seed(settings.seed)
    manifest = CascadeManifest.read(start)
    tokenizer = Tokenizer.from_file(str(start / "tokenizer.json"))
    reader = import_reader([start / file for file in manifest.reader_files])
    gate = import_gate(start / "gate.onnx")
    epochs = settings.epochs or int(np.clip(_POSTS_SEEN / max(len(data), 1), *_EPOCHS))
    turn = max(len(data) // 2, _FEWEST_REHEARSED)
    known = rehearsed(start.name, epochs * turn, settings.seed)
    unlabelled = unlabelled[: epochs * turn]
    tokens = encode([*data.texts, *known, *unlabelled], tokenizer, manifest.normalizer)
    examples = _examples(data, tokens, labels, len(manifest.labels))
    lesson = _lesson(examples, [len(data), len(known), len(unlabelled)], epochs, turn)
    pace = _DEEP if labels != manifest.labels or len(data) >= _MANY_POSTS else _LIGHT
    if labels != manifest.labels:
        new_labels.add_to_network(reader, examples, settings.device)
        new_labels.add_to_network(gate, examples, settings.device)
        new_labels.add_to_manifest(manifest, labels)

    pace = pace._replace(rate=settings.rate or pace.rate)
    tune(reader, manifest, lesson, pace, seed=settings.seed, device=settings.device)
    tune(gate, manifest, lesson, _GATE, seed=settings.seed, device=settings.device)
    # The int8 ranges must fit any text, and not only those of this community.
    rng, own = random.Random(settings.seed), tokens[: len(data)]
    sample = tokens[len(data) :][:_RANGE_SAMPLE] + rng.sample(
        own, min(len(own), _RANGE_SAMPLE // 4)
    )
    write_reader(folder, manifest, reader, tokenizer, sample)
    write_gate(folder, gate, sample)
    manifest.write(folder)


def _examples(data: Dataset, tokens: Tokens, labels: list[str], old_labels: int) -> Examples:
    """`tokens` holds the posts, and then the texts that have no labels."""
    targets = np.full((len(tokens), len(labels)), np.nan, np.float32)
    weights = np.full_like(targets, _HELD_WEIGHT)
    # Or a new label would fire on any text that is unlike the user's posts.
    targets[len(data) :, old_labels:] = 0.0
    weights[len(data) :, old_labels:] = _PRESUMED_WEIGHT
    weights[: len(data), old_labels:] = 0.0
    if data:
        own = np.ix_(np.arange(len(data)), np.array([labels.index(n) for n in data.labels]))
        targets[own] = data.targets
        weights[own] = np.where(data.known, data.weights[:, None], weights[own])
    return Examples(tokens, targets, weights)


def _lesson(examples: Examples, counts: list[int], epochs: int, turn: int) -> Lesson:
    """Each epoch has all of the first group of rows, and the next `turn` of each other group."""
    posts, *others = np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])
    turns = [np.resize(group, (epochs, min(len(group), turn))) for group in others]
    rows = list(np.hstack([np.tile(posts, (epochs, 1)), *turns]))
    size = np.array(list(map(len, examples.tokens)))[np.concatenate(rows)].sum()
    return Lesson(examples, rows, int(np.clip(size / _STEPS, *_BATCH_TOKENS)))
