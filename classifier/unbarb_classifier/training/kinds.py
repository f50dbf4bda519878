"""The path that every kind shares: split, train, choose thresholds, and put the folder in place."""

import hashlib
import logging
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.evaluation.scored import Scored
from unbarb_classifier.evaluation.thresholds import Unreachable, choose_threshold
from unbarb_classifier.language import ENGLISH, UNKNOWN, language_of
from unbarb_classifier.models.folder import MANIFEST, Manifest
from unbarb_classifier.models.model import load_model
from unbarb_classifier.training.job import Fields, Job
from unbarb_classifier.training.options import TrainingOptions
from unbarb_shared.errors import ConfigError, InputError, extra

logger = logging.getLogger(__name__)


class Kind(NamedTuple):
    """`trainer` is imported on use, since some need torch. `options` are those that it heeds."""

    trainer: str
    options: str
    extras: str = "train"


_TEXT = "features keep_case drop_stop_words expand_contractions stem lemmas"
_NEURAL = "epochs rate device"
KINDS = {
    "naive-bayes": Kind("classical:naive_bayes", _TEXT),
    "logreg": Kind("classical:logreg", f"{_TEXT} chains"),
    "svm": Kind("classical:svm", f"{_TEXT} chains"),
    "tree": Kind("classical:tree", _TEXT),
    "forest": Kind("classical:forest", _TEXT),
    "boosting": Kind("classical:boosting", _TEXT),
    "lstm": Kind("neural:lstm", f"{_NEURAL} window vectors encoder", "hf"),
    "gru": Kind("neural:gru", f"{_NEURAL} window vectors encoder", "hf"),
    "transformer": Kind("neural:transformer", f"{_NEURAL} window encoder", "hf"),
    "fast": Kind("fast:fast", _NEURAL, "hf,train"),
    "ensemble": Kind("ensemble:ensemble", "member combine"),
}
_FEWEST_EXAMPLES = 3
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


def train(kind: str, data: Dataset, folder: Path, settings: TrainingOptions) -> Scored:
    """Write the model to `folder`, whole or not at all, and return its validation scores."""
    trainer = _trainer(kind)
    _check_examples(data)
    training, validation = data.split(settings.validation, settings.seed)
    logger.info(
        "training on %s posts, validating on %s", *(f"{len(d):,}" for d in (training, validation))
    )
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as work:
        draft = Path(work, "model")
        draft.mkdir()
        fields = {"labels": data.labels, "thresholds": {}, "english_only": _is_english(data)}
        fields |= trainer(Job(training, validation, draft, settings))
        manifest = Manifest.model_validate({"name": kind, "version": "draft", **fields})
        manifest.write(draft)
        scored = Scored(load_model(str(draft)), validation)
        scored.thresholds |= _best_thresholds(scored)
        manifest.thresholds, manifest.version = scored.thresholds, _digest(draft)
        manifest.write(draft)
        for file in draft.glob("*.safetensors"):  # written for their owner alone
            shutil.copymode(draft / MANIFEST, file)
        if folder.exists():
            folder.rename(Path(work, "replaced"))
        draft.rename(folder)
    return scored


def _trainer(kind: str) -> Callable[[Job], Fields]:
    with extra(KINDS[kind].extras):
        trainer: Callable[[Job], Fields] = resolve_name(f"{__package__}.{KINDS[kind].trainer}")
    return trainer


def _check_examples(data: Dataset) -> None:
    texts = data.texts
    for label, known, positive in zip(data.labels, data.known.T, data.positive.T, strict=True):
        for rows, which in ((positive, "with"), (known & ~positive, "without")):
            count = len({texts[row] for row in rows.nonzero()[0]})
            if count < _FEWEST_EXAMPLES:
                raise InputError(
                    f"{label} needs {_FEWEST_EXAMPLES} different posts {which} it, and has "
                    f"{count}: add some, or name the other labels with --label"
                )


def _is_english(data: Dataset) -> bool:
    sample = data.texts[:: len(data) // 2000 + 1]
    foreign = sum(language_of(text) not in (ENGLISH, UNKNOWN) for text in sample)
    return foreign < _SHARE_THAT_IS_NOT_ENGLISH * len(sample)


def _best_thresholds(scored: Scored) -> dict[str, float]:
    best = {}
    for label in scored.labels:
        try:
            best[label] = choose_threshold(scored.ranking(label), "f1")
        except Unreachable as why:
            logger.warning("%s keeps the threshold %s: %s", label, scored.thresholds[label], why)
    return best


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
