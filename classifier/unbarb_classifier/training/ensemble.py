"""Join trained models."""

import shutil
from pathlib import Path
from statistics import fmean

from unbarb_classifier.language import LANGUAGES
from unbarb_classifier.models.ensemble import BY_NAME
from unbarb_classifier.models.model import load_model
from unbarb_classifier.training.job import Fields, Job
from unbarb_shared.errors import ConfigError


def ensemble(job: Job) -> Fields:
    """Folders are copied in, so that the ensemble stands alone."""
    if len(job.settings.member) < 2:
        raise ConfigError("an ensemble needs two models or more: give each with --member")
    members, models = [], []
    for number, name in enumerate(job.settings.member, 1):
        if not BY_NAME.fullmatch(name) and not Path(name).is_dir():
            raise ConfigError(f"--member {name}: give a model's folder, default or hf:NAME")
        if job.folder.is_relative_to(Path(name).resolve()):
            raise ConfigError(f"write the ensemble outside its member {name}")
        models.append(load_model(name))
        members.append(name if BY_NAME.fullmatch(name) else f"members/{number}")
        if members[-1] != name:
            shutil.copytree(name, job.folder / members[-1])
    labels = list(dict.fromkeys(label for model in models for label in model.labels))
    # For the labels that the data lacks; the others get thresholds chosen on it.
    usual = {n: fmean(m.thresholds[n] for m in models if n in m.labels) for n in labels}
    shared = [code for code in LANGUAGES if all(model.judges(code) for model in models)]
    return {
        "runtime": "ensemble",
        "combine": job.settings.combine,
        "members": members,
        "labels": labels,
        "thresholds": usual if job.settings.combine == "mean" else {},
        "english_only": any(model.english_only for model in models),
        "languages": shared if any(getattr(m.plugin, "languages", None) for m in models) else None,
    }
