"""Turn texts into the token windows that a cascade trains on."""

from collections.abc import Sequence

from tokenizers import Tokenizer

from unbarb_classifier.models.cascade import NORMALIZERS, end_tokens
from unbarb_classifier.models.cascade_manifest import Normalizer
from unbarb_classifier.models.windows import both_ends
from unbarb_classifier.models.word_pieces import WordPieces

WINDOW = 128


def encode(texts: Sequence[str], tokenizer: Tokenizer, normalizer: Normalizer) -> list[list[int]]:
    """One window for each text."""
    first, last = end_tokens(tokenizer)
    encoded = map(WordPieces(tokenizer).encode, map(NORMALIZERS[normalizer], texts))
    return [[first, *both_ends(tokens, WINDOW - 2), last] for tokens in encoded]
