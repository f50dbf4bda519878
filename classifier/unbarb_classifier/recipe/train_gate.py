"""Train the gate."""

import pandas as pd
import torch
from tokenizers import Tokenizer

from unbarb_classifier.recipe.fit import fit
from unbarb_classifier.recipe.mixture import draw_epoch
from unbarb_classifier.recipe.network import Gate, Reader

_EPOCHS = 2


def train_gate(corpus: pd.DataFrame, reader: Reader, tokenizer: Tokenizer) -> Gate:
    """It starts from the reader's word vectors, and learns from the same targets."""
    torch.manual_seed(0)
    gate = Gate(reader.words.weight.data)
    examples = draw_epoch(corpus, tokenizer, seed=100, real_share=None)
    fit(gate, [examples] * _EPOCHS, rate=2e-3, word_rate=1e-2)
    return gate
