"""The path that every kind shares: split, train, choose thresholds, and put the folder in place."""

import hashlib
import logging
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.evaluation.scored import Scored
from unbarb_classifier.evaluation.thresholds import FEWEST_POSTS, Goal, Unreachable, threshold_for
from unbarb_classifier.evaluation.used_posts import NO_DIGESTS, Digests, digests_used, record_use
from unbarb_classifier.language import ENGLISH, UNKNOWN, language_of
from unbarb_classifier.models.by_language import BUNDLED, ByLanguage
from unbarb_classifier.models.folder import MANIFEST, Manifest
from unbarb_classifier.models.model import Model, load_model
from unbarb_classifier.training.change import Change, compare
from unbarb_classifier.training.job import Fields, Job
from unbarb_classifier.training.kinds import KINDS
from unbarb_classifier.training.options import TrainingOptions
from unbarb_classifier.training.parts import divide, divide_unlabelled
from unbarb_shared.errors import ConfigError, InputError, extra

logger = logging.getLogger(__name__)


class Trained(NamedTuple):
    """`scored` holds posts that the model has not used. Only `fast` has a `change`."""

    scored: Scored
    change: Change | None
    is_saved: bool


_FEWEST_EXAMPLES = 3
_FEWEST_TO_COMPARE = 50
_SHARE_THAT_IS_NOT_ENGLISH = 0.1


def check_request(kind: str, inputs: list[str], folder: Path, settings: TrainingOptions) -> None:
    """Refuse what cannot work before any data is read."""
    if kind not in KINDS:
        raise ConfigError(f"no kind of model is named '{kind}': use one of {', '.join(KINDS)}")
    _trainer(kind)
    of_others = {option for other in KINDS.values() for option in other.options.split()}
    for option in sorted(settings.model_fields_set & of_others - {*KINDS[kind].options.split()}):
        logger.warning("--%s does nothing for %s", option.replace("_", "-"), kind)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        if not (folder / MANIFEST).exists():
            raise ConfigError(f"{folder} is in use: give a new or empty folder")
        if any(Path(name).resolve().is_relative_to(folder.resolve()) for name in [*inputs, "."]):
            raise ConfigError(f"{folder} holds your data or your working folder: give another")
        if not settings.overwrite:
            raise ConfigError(f"{folder} already holds a model: replace it with --overwrite")


def train(
    kind: str,
    data: Dataset,
    folder: Path,
    settings: TrainingOptions,
    unlabelled: Sequence[str] = (),
) -> Trained:
    """Write the model to `folder`, whole or not at all, unless it is worse than its start."""
    trainer = _trainer(kind)
    start = _start(settings) if kind == "fast" else None
    _check_examples(data, start)
    used_before = digests_used(settings.start) if start and settings.start else NO_DIGESTS
    if start:
        _check_new_posts(data, used_before)
    parts = divide(data, settings, used_before, calibrates=KINDS[kind].calibrates)
    logger.info("%s", parts.describe())
    rehearsed, watched = divide_unlabelled(unlabelled, data, settings.seed)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as work:
        draft = Path(work, "model")
        draft.mkdir()
        fields = {"labels": data.labels, "thresholds": {}, "english_only": _is_english(data)}
        fields |= trainer(Job(parts.training, parts.calibration, draft, settings, rehearsed))
        manifest = Manifest.model_validate({"name": kind, "version": "draft", **fields})
        record_use(draft, used_before, parts.training, parts.calibration, parts.thresholds)
        manifest.write(draft)
        manifest.thresholds = _thresholds(load_model(str(draft)), parts.thresholds)
        manifest.write(draft)
        manifest.version = _digest(draft)
        manifest.write(draft)
        scored = Scored(load_model(str(draft)), parts.figures)
        change = compare(start, scored, watched) if start else None
        if change and change.faults and not settings.save_worse:
            return Trained(scored, change, is_saved=False)
        for file in draft.glob("*.safetensors"):  # written for their owner alone
            shutil.copymode(draft / MANIFEST, file)
        if folder.exists():
            folder.rename(Path(work, "replaced"))
        draft.rename(folder)
    return Trained(scored, change, is_saved=True)


def _trainer(kind: str) -> Callable[[Job], Fields]:
    with extra(KINDS[kind].extras):
        trainer: Callable[[Job], Fields] = resolve_name(f"{__package__}.{KINDS[kind].trainer}")
    return trainer


def _start(settings: TrainingOptions) -> Model:
    if settings.start and not (
        (settings.start / MANIFEST).is_file()
        and Manifest.read(settings.start).runtime == "by_language"
    ):
        raise ConfigError(
            f"--start {settings.start}: give a folder that train fast made since the 0.1.0 release"
        )
    return Model(ByLanguage(settings.start or BUNDLED))


def _check_examples(data: Dataset, start: Model | None) -> None:
    """A label that the start knows needs no examples, since training keeps what it knows."""
    fewest = FEWEST_POSTS if start else _FEWEST_EXAMPLES
    short = [
        label
        for label in data.labels
        if data.support(label) < fewest and not (start and label in start.labels)
    ]
    if short:
        having, lacking = data.counts(short[0])
        which, count = ("with", having) if having < fewest else ("without", lacking)
        others = ",".join(label for label in data.labels if label not in short)
        raise InputError(
            f"{short[0]} needs {fewest} different posts {which} it, and has {count}: add some"
            + (f", or name the other labels, as in --label {others}" if others else "")
        )


def _check_new_posts(data: Dataset, used_before: Digests) -> None:
    if (count := len(np.setdiff1d(data.digests(), used_before))) < _FEWEST_TO_COMPARE:
        which = "that its start has not learnt from" if len(used_before) else "with labels"
        raise InputError(
            f"fast needs {_FEWEST_TO_COMPARE} different posts {which}, to tell whether it did "
            f"better, and has {count}. For a few words, use a policy's allow and block"
        )


def _is_english(data: Dataset) -> bool:
    sample = data.texts[:: len(data) // 2000 + 1]
    foreign = sum(language_of(text) not in (ENGLISH, UNKNOWN) for text in sample)
    return foreign < _SHARE_THAT_IS_NOT_ENGLISH * len(sample)


def _thresholds(model: Model, data: Dataset) -> dict[str, float]:
    if not data:
        return model.thresholds
    scored, chosen = Scored(model, data), dict(model.thresholds)
    for label in scored.labels:
        try:
            chosen[label] = threshold_for(scored, label, Goal())
        except Unreachable as why:
            logger.info("%s keeps the threshold %s: %s", label, scored.thresholds[label], why)
    return chosen


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
