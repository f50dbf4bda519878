"""Turn texts into the token windows that a cascade trains on."""

from collections.abc import Sequence

from tokenizers import Tokenizer

from unbarb_classifier.models.cascade import NORMALIZERS, end_tokens
from unbarb_classifier.models.cascade_manifest import Normalizer
from unbarb_classifier.models.windows import both_ends

WINDOW = 128


def encode(texts: Sequence[str], tokenizer: Tokenizer, normalizer: Normalizer) -> list[list[int]]:
    """One window for each text."""
    first, last = end_tokens(tokenizer)
    encodings = tokenizer.encode_batch_fast(list(map(NORMALIZERS[normalizer], texts)))
    return [[first, *both_ends(encoding.ids, WINDOW - 2), last] for encoding in encodings]
