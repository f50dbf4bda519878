"""Word vectors for the recurrent kinds: from a GloVe or word2vec file, or from an encoder."""

import gzip
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModel, AutoTokenizer

from unbarb_shared.errors import InputError
from unbarb_shared.text import normalize

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

_COMMON_WORDS = 30_000
"""The file's first words are kept too, for the posts that training did not see."""
_HEADER = re.compile(rb"\s*\d+ (\d+)\s*")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def from_encoder(name: str) -> tuple[Tokenizer, Vectors]:
    """An encoder's tokenizer and its table of token embeddings."""
    tokenizer = Tokenizer.from_str(AutoTokenizer.from_pretrained(name).backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer, AutoModel.from_pretrained(
        name
    ).get_input_embeddings().weight.detach().float().numpy()


def from_file(path: Path, texts: Sequence[str]) -> tuple[Tokenizer, Vectors]:
    """A word that the texts use twice and the file lacks starts at zero."""
    splitter = pre_tokenizers.BertPreTokenizer()
    uses = Counter(word for text in texts for word, _ in splitter.pre_tokenize_str(normalize(text)))
    found: dict[str, Vectors] = {}
    try:
        for written, numbers, binary in _entries(path):
            word = written.decode(errors="replace").lower()
            if word not in found and (word in uses or len(found) < _COMMON_WORDS):
                found[word] = (
                    np.frombuffer(numbers, "<f4") if binary else np.array(numbers.split(), "f4")
                )
        known = np.stack(list(found.values()))
        if not known.size or not np.isfinite(known).all():
            raise ValueError
    except (ValueError, EOFError, gzip.BadGzipFile):
        raise InputError(
            f"{path}: not GloVe or word2vec vectors (text, or binary ending in .bin); unpack a .zip"
        ) from None
    covered = sum(count for word, count in uses.items() if word in found) / max(uses.total(), 1)
    logger.info("%s has vectors for %.0f%% of the words", path, 100 * covered)
    unknown = ["[UNK]", *(word for word, count in uses.items() if count > 1 and word not in found)]
    vocabulary = {word: number for number, word in enumerate([*unknown, *found])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = splitter
    return tokenizer, np.pad(known, ((len(unknown), 0), (0, 0)))


def _entries(path: Path) -> Iterator[tuple[bytes, bytes, bool]]:
    """Each word, its numbers as written, and whether they are binary."""
    endings = [ending.lower() for ending in path.suffixes]
    with gzip.open(path) if ".gz" in endings else path.open("rb") as file:
        first = file.readline().removeprefix(_BYTE_ORDER_MARK)
        header = _HEADER.fullmatch(first)
        width = int(header[1]) if header else len(first.split()) - 1
        if header and ".bin" in endings:
            letters = iter(lambda: file.read(1), b"")
            while word := b"".join(takewhile(b" ".__ne__, letters)).strip():
                yield word, file.read(4 * width), True
            return
        for line in filter(bytes.strip, file if header else chain([first], file)):
            word, _, numbers = line.strip().replace(b"\t", b" ").partition(b" ")
            if numbers.count(b" ") < width:  # GloVe has a few entries of several words
                yield word, numbers, False
