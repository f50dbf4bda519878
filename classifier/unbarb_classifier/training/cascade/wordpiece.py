"""The encoder's tokenizer, with its unused slots given to emoji."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from tokenizers import Regex, Tokenizer, models, pre_tokenizers
from torch import Tensor

from unbarb_classifier.models.cascade import end_tokens
from unbarb_classifier.models.windows import both_ends
from unbarb_shared.text import normalize

WINDOW = 128

_FEWEST_USES = 5


def build_tokenizer(encoder_vocabulary: dict[str, int], texts: Iterable[str]) -> Tokenizer:
    """A tokenizer for normalized text, where BERT's would read every emoji as unknown."""
    uses = Counter(c for text in texts for c in text if unicodedata.category(c) == "So")
    emoji = [c for c, n in uses.most_common() if n >= _FEWEST_USES and c not in encoder_vocabulary]
    vocabulary = dict(encoder_vocabulary)
    unused = sorted(token for token in vocabulary if token.startswith("[unused"))
    for symbol, slot in zip(emoji, unused, strict=False):
        vocabulary[symbol] = vocabulary.pop(slot)
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    # WordPiece gives up on a very long word, which would leave it unread.
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.BertPreTokenizer(), pre_tokenizers.Split(Regex(".{1,48}"), "isolated")]
    )
    return tokenizer


def name_emoji(tokenizer: Tokenizer, encoder_vocabulary: dict[str, int], words: Tensor) -> None:
    """Start each new emoji's vector at the mean of the words in its Unicode name."""
    for symbol, index in tokenizer.get_vocab().items():
        if symbol not in encoder_vocabulary:
            name = tokenizer.encode(unicodedata.name(symbol).lower()).ids
            words.data[index] = words.data[name].mean(0)


def encode(texts: Sequence[str], tokenizer: Tokenizer) -> list[list[int]]:
    """One window for each text."""
    first, last = end_tokens(tokenizer)
    encodings = tokenizer.encode_batch_fast([normalize(text) for text in texts])
    return [[first, *both_ends(encoding.ids, WINDOW - 2), last] for encoding in encodings]
