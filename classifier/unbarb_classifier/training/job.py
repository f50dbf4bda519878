"""What every kind of model is trained from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.training.options import TrainingOptions

Fields = dict[str, Any]
"""What a trainer adds to `model.json`, once it has written its files."""


@dataclass(frozen=True)
class Job:
    """A trainer writes its files to `folder`."""

    training: Dataset
    calibration: Dataset
    folder: Path
    settings: TrainingOptions
    unlabelled: Sequence[str] = ()
