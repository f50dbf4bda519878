"""A tokenizer that remembers the words it has seen."""

from itertools import chain

from tokenizers import Tokenizer

from unbarb_shared.text.memo import Memo


class WordPieces:
    """No token spans a space, so each word needs to be cut up only once."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._ids_of = Memo(lambda word: tuple(tokenizer.encode(word).ids)).__getitem__

    def encode(self, text: str) -> list[int]:
        """The token ids of a normalized text."""
        return list(chain.from_iterable(map(self._ids_of, text.split(" "))))
