"""Teach the gate to foresee the reader."""

import dataclasses
import logging
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from unbarb_classifier.recipe.fit import fit, predict
from unbarb_classifier.recipe.mixture import draw_epoch
from unbarb_classifier.recipe.network import Gate, Reader

logger = logging.getLogger(__name__)

_EPOCHS = 4


def train_gate(corpus: pd.DataFrame, reader: Reader, tokenizer: Tokenizer, work: Path) -> None:
    """Write `gate.safetensors`.

    It sees every row, and learns from the reader and the labels alike, so that its errors
    differ from the reader's and a blend of the two beats either.
    """
    torch.manual_seed(0)
    examples = draw_epoch(corpus, tokenizer, seed=100, every_row=True)
    foreseen = 1 / (1 + np.exp(-predict(reader, examples.tokens)))
    targets = np.where(np.isnan(examples.targets), foreseen, (examples.targets + foreseen) / 2)
    gate = Gate(reader.words.weight.data)
    fit(
        gate,
        [dataclasses.replace(examples, targets=targets)] * _EPOCHS,
        rate=2e-3,
        word_rate=6e-3,
        after_epoch=lambda _: save_file(gate.state_dict(), work / "gate.safetensors"),
    )


def load_gate(reader: Reader, work: Path) -> Gate:
    """The last checkpoint."""
    gate = Gate(reader.words.weight.data)
    gate.load_state_dict(load_file(work / "gate.safetensors"))
    return gate
