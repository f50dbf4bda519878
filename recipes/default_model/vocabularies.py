"""The two cascades' tokenizers, and their readers as they are before training."""

import json
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import regex
import torch
from tokenizers import Regex, Tokenizer, models, pre_tokenizers
from transformers import AutoModel, AutoTokenizer

from recipes.default_model.own_data import LABELS
from unbarb_classifier.training.cascade.encoding import WINDOW
from unbarb_classifier.training.cascade.network import Reader
from unbarb_shared.text import tidy

EXITS = (3, 6, 12)

_MULTILINGUAL_PIECES = 60_000
_OUR_SCRIPTS = regex.compile(
    r"[\p{Latin}\p{Cyrillic}\p{Arabic}\p{Devanagari}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}"
    r"\p{Common}\p{M}]+"
)
_SHARE_OF_PRETRAINING = 0.3
"""The say of a piece's frequency in the encoder's own corpus, which knows words that ours lacks."""


def english_start(encoder: str, corpus: pd.DataFrame) -> tuple[Tokenizer, Reader]:
    """BERT reads every emoji as unknown, so its unused slots are given to them."""
    known = dict(AutoTokenizer.from_pretrained(encoder).get_vocab())
    uses = Counter(
        c for c in "".join(corpus.text) if c > "\u2000" and unicodedata.category(c) == "So"
    )
    emoji = [symbol for symbol, _ in uses.most_common() if symbol not in known]
    unused = sorted(token for token in known if token.startswith("[unused"))
    vocabulary = dict(known)
    for symbol, slot in zip(emoji, unused, strict=False):
        vocabulary[symbol] = vocabulary.pop(slot)
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    # WordPiece gives up on a very long word, which would leave it unread.
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.BertPreTokenizer(), pre_tokenizers.Split(Regex(".{1,48}"), "isolated")]
    )
    reader = _pretrained(encoder)
    words = reader.words.weight.data
    for symbol in vocabulary.keys() - known.keys():  # each starts as the words of its Unicode name
        name = tokenizer.encode(unicodedata.name(symbol).lower()).ids
        words[vocabulary[symbol]] = words[name].mean(0)
    return tokenizer, reader


def multilingual_start(encoder: str, corpus: pd.DataFrame) -> tuple[Tokenizer, Reader]:
    """Only the pieces that our languages use are kept, since the table is most of the weights."""
    whole = AutoTokenizer.from_pretrained(encoder).backend_tokenizer
    pieces = [(piece, score) for piece, score in json.loads(whole.to_str())["model"]["vocab"]]
    first, last, unknown = (whole.token_to_id(token) for token in ("<s>", "</s>", "<unk>"))
    tokenizer = _unigram(pieces, unknown)
    share = np.exp([score for _, score in pieces]) * _SHARE_OF_PRETRAINING
    for _, rows in corpus.groupby("language"):
        texts = [tidy(text) for text in rows.text.sample(min(len(rows), 15_000), random_state=0)]
        tokens = np.concatenate([e.ids for e in tokenizer.encode_batch_fast(texts)]).astype(int)
        share += (
            np.bincount(tokens, minlength=len(pieces)) / len(tokens) / corpus.language.nunique()
        )
    # A missing letter could not be read at all, while a missing word is read in smaller pieces.
    share *= [20 if len(piece) == 1 else 1 for piece, _ in pieces]
    usable = [
        index
        for index in np.argsort(-share).tolist()
        if (piece := pieces[index][0]) == piece.lower()
        and _OUR_SCRIPTS.fullmatch(piece)
        and pieces[index][1] < 0
    ][:_MULTILINGUAL_PIECES]
    kept = [(pieces[index][0], round(pieces[index][1], 2)) for index in usable]
    reader = _pretrained(encoder)
    table = reader.words.weight.data[[first, last, unknown, *usable]]
    reader.words = torch.nn.Embedding.from_pretrained(table)  # type: ignore[no-untyped-call]
    return _unigram([("[CLS]", 0.0), ("[SEP]", 0.0), ("[UNK]", 0.0), *kept], unknown=2), reader


def _unigram(pieces: Sequence[tuple[str, float]], unknown: int) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram(list(pieces), unknown))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer


def _pretrained(encoder: str) -> Reader:
    torch.manual_seed(0)
    return Reader.from_bert(AutoModel.from_pretrained(encoder), EXITS, WINDOW, len(LABELS))
