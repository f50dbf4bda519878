"""Run a cascade's ONNX graphs.

They are int8 with fixed scales, and nothing is padded, so a text's logits are the same to the last
bit in any batch.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from unbarb_classifier.models.cascade_manifest import Band
from unbarb_classifier.models.windows import equal_length_batches

Logits = NDArray[np.float64]

_BATCH_TOKENS = 384
_SLOW_FUSIONS = ["SkipLayerNormFusion"]
"""Its kernel takes six times as long as the two that it replaces."""


class Network:
    """Graphs that run one after another. Each but the last may settle a text, and end its turn."""

    def __init__(self, parts: Sequence[Path], labels: int, exits: Sequence[Band] = ()) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # whole batches in parallel beat one batch split up
        options.enable_mem_pattern = False
        self._first, *self._later = (
            onnxruntime.InferenceSession(
                part, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOW_FUSIONS
            )
            for part in parts
        )
        self._labels = labels
        self._bands = [(np.array(band.low), np.array(band.high)) for band in exits]

    def __call__(self, windows: Sequence[Sequence[int]]) -> Logits:
        logits = np.empty((len(windows), self._labels))
        for batch in equal_length_batches(windows, _BATCH_TOKENS):
            rows = np.array(batch)
            tokens = np.array([windows[row] for row in batch], np.int32)
            logits[rows], *states = self._first.run(None, {"tokens": tokens})
            for part, (low, high) in zip(self._later, self._bands, strict=True):
                unsure = ((logits[rows] > low) & (logits[rows] < high)).any(axis=1)
                if not unsure.any():
                    break
                rows = rows[unsure]
                logits[rows], *states = part.run(None, {"states": states[0][unsure]})
        return logits
