"""Teach the gate to foresee the reader."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from tokenizers import Tokenizer

from unbarb_classifier.cascade import Network
from unbarb_classifier.cores import usable_cores
from unbarb_classifier.recipe.fit import Examples, fit
from unbarb_classifier.recipe.mixture import draw_epoch
from unbarb_classifier.recipe.network import Gate, Reader
from unbarb_shared.labels import LABELS

_EPOCHS = 3
_SHORT = 48
_CHUNK = 5000
_CENTRE, _TEMPERATURE = -3.0, 2.0
"""The gate has the last word on low scores, so its loss is centred and spread over those."""


def train_gate(corpus: pd.DataFrame, reader: Reader, tokenizer: Tokenizer, exported: Path) -> Gate:
    """Distil the `exported` reader, on every short row and a quarter of the long ones."""
    torch.manual_seed(0)
    drawn = draw_epoch(corpus, tokenizer, seed=100, real_share=None).tokens
    tokens = [row for i, row in enumerate(drawn) if len(row) <= _SHORT or i % 4 == 0]
    chunks = [tokens[start : start + _CHUNK] for start in range(0, len(tokens), _CHUNK)]
    with ThreadPoolExecutor(usable_cores()) as pool:
        logits = np.concatenate(list(pool.map(Network(exported, len(LABELS)), chunks)))
    targets = 1 / (1 + np.exp((_CENTRE - logits) / _TEMPERATURE))
    weights = np.ones_like(targets) * np.array([4, 1, 1, 1, 1, 2], np.float32)
    gate = Gate(reader.words.weight.data)
    fit(gate, [Examples(tokens, targets, weights)] * _EPOCHS, rate=3e-3, word_rate=1e-2)
    gate.head.weight.data *= _TEMPERATURE
    gate.head.bias.data = gate.head.bias.data * _TEMPERATURE + _CENTRE
    return gate
