"""Fine-tune the reader."""

import logging
from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from sklearn.metrics import roc_auc_score
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

from unbarb_classifier.recipe.fit import fit, predict
from unbarb_classifier.recipe.mixture import WINDOW, draw_epoch, encode
from unbarb_classifier.recipe.network import Reader
from unbarb_classifier.recipe.wordpiece import build_tokenizer, name_emoji
from unbarb_shared.labels import LABELS

logger = logging.getLogger(__name__)

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def encoder_vocabulary() -> dict[str, int]:
    """The pretrained encoder's tokens."""
    return dict(AutoTokenizer.from_pretrained(ENCODER).get_vocab())


def train_reader(corpus: pd.DataFrame, work: Path, epochs: int) -> None:
    """Write `tokenizer.json`, and `reader.safetensors` after each epoch."""
    torch.manual_seed(0)
    vocabulary = encoder_vocabulary()
    tokenizer = build_tokenizer(vocabulary, corpus.text)
    tokenizer.save(str(work / "tokenizer.json"), pretty=False)
    reader = Reader(AutoModel.from_pretrained(ENCODER), WINDOW)
    name_emoji(tokenizer, vocabulary, reader.words.weight)

    def checkpoint(epoch: int) -> None:
        save_file(reader.state_dict(), work / "reader.safetensors")
        logger.info("epoch %d, held-out rows: %s", epoch + 1, _validate(reader, corpus, tokenizer))

    drawn = [draw_epoch(corpus, tokenizer, seed) for seed in range(epochs)]
    logger.info("%d tokens an epoch", sum(map(len, drawn[0].tokens)))
    fit(reader, drawn, rate=1.3e-4, word_rate=2e-4, after_epoch=checkpoint)


def load_reader(work: Path) -> Reader:
    """The last checkpoint."""
    reader = Reader(AutoModel.from_pretrained(ENCODER), WINDOW)
    reader.load_state_dict(load_file(work / "reader.safetensors"))
    return reader


def _validate(reader: Reader, corpus: pd.DataFrame, tokenizer: Tokenizer) -> dict[str, float]:
    rows = corpus[corpus.held_out & corpus.filter(like="gold_").notna().any(axis=1)].copy()
    rows[list(LABELS)] = predict(reader, encode(list(rows.text), tokenizer))
    return {
        f"{name} {label}": round(roc_auc_score(part[f"gold_{label}"], part[label]), 4)
        for name, part in rows.groupby("set")
        for label in LABELS
        if part[f"gold_{label}"].notna().all()
    }
