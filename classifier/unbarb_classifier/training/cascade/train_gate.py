"""Teach the gate to foresee the reader."""

from typing import Any

import numpy as np

from unbarb_classifier.models.probability import sigmoid
from unbarb_classifier.training.cascade.network import Gate, Reader
from unbarb_classifier.training.fit import Examples, Tokens, fit, predict

_EPOCHS = 3
_BATCH_TOKENS = 2048
_LABEL_WEIGHTS = [4, 1, 1, 1, 1, 2]
"""Of the six. A user's own label weighs as much as `toxic`."""
_CENTRE, _TEMPERATURE = -3.0, 2.0
"""The gate has the last word on low scores, so its loss is centred and spread over those."""


def train_gate(
    gate: Gate, reader: Reader, tokens: Tokens, device: str | None = None, **rates: Any
) -> None:
    """Distil the reader's logits for these token sequences, in place."""
    targets = sigmoid((predict(reader, tokens, _BATCH_TOKENS, device) - _CENTRE) / _TEMPERATURE)
    weights = np.full_like(targets, _LABEL_WEIGHTS[0])
    weights[:, : len(_LABEL_WEIGHTS)] = _LABEL_WEIGHTS
    head = gate.head
    head.weight.data /= _TEMPERATURE
    head.bias.data = (head.bias.data - _CENTRE) / _TEMPERATURE
    epochs = [Examples(tokens, targets, weights)] * _EPOCHS
    fit(gate, epochs, batch_tokens=_BATCH_TOKENS, device=device, **rates)
    head.weight.data *= _TEMPERATURE
    head.bias.data = head.bias.data * _TEMPERATURE + _CENTRE
