"""Fine-tune the reader: two runs from the same start, and then their average.

Averaging their weights gains much of what an ensemble would, at the cost of one model.
"""

from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from recipes.default_model.mixture import draw_epoch
from unbarb_classifier.training.cascade.network import Reader
from unbarb_classifier.training.cascade.wordpiece import WINDOW, name_emoji
from unbarb_classifier.training.fit import fit
from unbarb_shared.labels import LABELS

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_BATCH_TOKENS = 2304
_RUNS = (range(0, 3), range(10, 12))
"""The seed of each epoch of each run."""


def encoder_vocabulary() -> dict[str, int]:
    """The pretrained encoder's tokens."""
    return dict(AutoTokenizer.from_pretrained(ENCODER).get_vocab())


def train_reader(corpus: pd.DataFrame, tokenizer: Tokenizer, work: Path) -> Reader:
    """Train each run that `work` does not hold yet, and return their polished average."""
    paths = [work / f"reader-{number}.safetensors" for number in range(len(_RUNS))]
    for seeds, path in zip(_RUNS, paths, strict=True):
        if not path.exists():
            reader = _pretrained(tokenizer)
            epochs = [draw_epoch(corpus, tokenizer, seed) for seed in seeds]
            fit(reader, epochs, rate=1.3e-4, word_rate=2e-4, batch_tokens=_BATCH_TOKENS)
            save_file(reader.state_dict(), path)
    averaged = _average([load_file(path) for path in paths])
    reader = _pretrained(tokenizer)
    reader.load_state_dict(averaged)
    # Averaging blurs the fine contrasts. A short pass sharpens them, and half of it is enough.
    polish = draw_epoch(corpus, tokenizer, seed=20, real_share=0.22)
    fit(reader, [polish], rate=3e-5, word_rate=1e-4, batch_tokens=_BATCH_TOKENS)
    reader.load_state_dict(_average([averaged, reader.cpu().state_dict()]))
    return reader


def _average(models: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    return {name: torch.stack([model[name] for model in models]).mean(0) for name in models[0]}


def _pretrained(tokenizer: Tokenizer) -> Reader:
    torch.manual_seed(0)  # the runs must share their head's start too, or averaging fails
    reader = Reader.from_bert(AutoModel.from_pretrained(ENCODER), WINDOW, len(LABELS))
    name_emoji(tokenizer, encoder_vocabulary(), reader.words.weight)
    return reader
