"""Which posts a trained model has learnt from. Its folder keeps their digests, and no text."""

import logging
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unbarb_classifier.dataset import Dataset

logger = logging.getLogger(__name__)

Digests = NDArray[np.uint64]

NO_DIGESTS: Digests = np.empty(0, np.uint64)
_FILE = "used_posts.npz"


def record_use(folder: Path, earlier: Digests, *used: Dataset) -> None:
    """`earlier` are those of the model that this one started from."""
    digests = np.unique(np.concatenate([earlier, *(data.digests() for data in used)]))
    np.savez(folder / _FILE, digests=digests)


def digests_used(model: str | Path) -> Digests:
    """Empty for a model that keeps no record, such as one that is no folder."""
    if not (file := Path(model, _FILE)).is_file():
        return NO_DIGESTS
    with np.load(file) as arrays:
        return np.asarray(arrays["digests"])


def warn_if_used(model: str, data: Dataset) -> None:
    """A model looks better than it is on posts that it has learnt from."""
    if count := np.isin(data.digests(), digests_used(model)).sum():
        logger.warning(
            "%s has learnt from %s of these %s posts, so the figures flatter it: give other posts",
            model,
            f"{count:,}",
            f"{len(data):,}",
        )
