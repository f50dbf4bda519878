"""Cut long token sequences into windows, and batch windows by length."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any


def split_windows(tokens: list[int], size: int, overlap: int) -> list[list[int]]:
    """Equally long windows that cover `tokens`, each sharing `overlap` or more with the next."""
    if len(tokens) <= size:
        return [tokens]
    count = -(-(len(tokens) - overlap) // (size - overlap))
    length = -(-(len(tokens) - overlap) // count) + overlap
    starts = [i * (len(tokens) - length) // (count - 1) for i in range(count)]
    return [tokens[start : start + length] for start in starts]


def equal_length_batches(windows: Sequence[Sequence[int]], tokens: int) -> Iterator[list[int]]:
    """Indexes of windows that need no padding to run together, about `tokens` at a time."""
    by_length = defaultdict(list)
    for index, window in enumerate(windows):
        by_length[len(window)].append(index)
    for length, indexes in by_length.items():
        size = max(1, tokens // length)
        for start in range(0, len(indexes), size):
            yield indexes[start : start + size]


def both_ends(tokens: list[int], size: int) -> list[int]:
    """One window to train on. A long text keeps its two ends, where most abuse stands."""
    tail = size // 3
    return tokens if len(tokens) <= size else tokens[: size - tail] + tokens[-tail:]


def special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """What a Hugging Face tokenizer puts before and after every text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
