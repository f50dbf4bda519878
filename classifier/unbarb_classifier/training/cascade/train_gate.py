"""Teach the gate to foresee the reader."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unbarb_classifier.models.probability import sigmoid
from unbarb_classifier.training.cascade.network import Gate
from unbarb_classifier.training.fit import Examples, fit

_BATCH_TOKENS = 4096
_CENTRE, _TEMPERATURE = -2.0, 1.7
"""The gate has the last word on low scores, so its loss is centred and spread over those."""
_FIRST_LABEL_WEIGHT = 3
_FLAGGED_WEIGHT = 2
"""Overlooking abuse loses it for good, while a false alarm only costs the reader's time."""


class _Pupil(nn.Module):
    """A gate's logits twice over: spread, to meet the reader's, and plain, to meet the labels."""

    def __init__(self, gate: Gate) -> None:
        super().__init__()
        self.gate = gate

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        logits = self.gate(tokens, mask)
        return torch.cat([(logits - _CENTRE) / _TEMPERATURE, logits], dim=1)


def train_gate(
    gate: Gate, examples: Examples, reader_logits: NDArray[Any], epochs: int, **options: Any
) -> None:
    """Learn the examples' own targets and the reader's logits, in place. `options` go to `fit`."""
    taught = sigmoid((reader_logits - _CENTRE) / _TEMPERATURE)
    weights = np.where(reader_logits > -1, _FLAGGED_WEIGHT, 1)
    weights[:, 0] *= _FIRST_LABEL_WEIGHT
    both = Examples(
        examples.tokens,
        np.hstack([taught, examples.targets]).astype(np.float32),
        np.hstack([weights, examples.weights]).astype(np.float32),
    )
    fit(_Pupil(gate), [both] * epochs, batch_tokens=_BATCH_TOKENS, **options)
