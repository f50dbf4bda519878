"""Teach the gate to foresee the reader."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbarb_classifier.models.probability import sigmoid
from unbarb_classifier.training.cascade.network import Gate
from unbarb_classifier.training.fit import Examples, Tokens, fit

_BATCH_TOKENS = 4096
_CENTRE, _TEMPERATURE = -2.0, 1.7
"""The gate has the last word on low scores, so its loss is centred and spread over those."""
_FIRST_LABEL_WEIGHT = 3
_FLAGGED_WEIGHT = 2
"""Overlooking abuse loses it for good, while a false alarm only costs the reader's time."""


def train_gate(
    gate: Gate, tokens: Tokens, reader_logits: NDArray[Any], epochs: int, **options: Any
) -> None:
    """Distil the reader's logits for these token sequences, in place. `options` go to `fit`."""
    targets = sigmoid((reader_logits - _CENTRE) / _TEMPERATURE).astype(np.float32)
    weights = np.where(reader_logits > -1, _FLAGGED_WEIGHT, 1).astype(np.float32)
    weights[:, 0] *= _FIRST_LABEL_WEIGHT
    head = gate.verdict.head
    head.weight.data /= _TEMPERATURE
    head.bias.data = (head.bias.data - _CENTRE) / _TEMPERATURE
    fit(gate, [Examples(tokens, targets, weights)] * epochs, batch_tokens=_BATCH_TOKENS, **options)
    head.weight.data *= _TEMPERATURE
    head.bias.data = head.bias.data * _TEMPERATURE + _CENTRE
