"""How naturally some words would sit between others.

A small network looks at one seam, three words on each side, and gives the log odds that people
wrote it so. `recipes/lexicon/train_seams.py` trains it.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from unbarb_neutralizer.languages.en.lexicon import FOLDER
from unbarb_shared.text import tokenize

REACH = 3
RARE = ("<s>", "<ed>", "<ing>", "<ly>", "<rare>")
"""What a word outside the vocabulary stands as, by its ending."""

_LEAST_NATURAL_ODDS = -0.7
_DROP_PENALTY = 0.8
"""Nearly any word can end a sentence, so a drop reads well more often than it is right."""
_HEAD_START = 0.8


def number_of(word: str, vocabulary: Mapping[str, int]) -> int:
    """A word's row in the table."""
    if (number := vocabulary.get(word)) is not None:
        return number
    return vocabulary[next((kind for kind in RARE if word.endswith(kind[1:-1])), RARE[-1])]


class Seams:
    """The trained network."""

    def __init__(self) -> None:
        with (FOLDER / "seams.npz").open("rb") as file:
            arrays = dict(np.load(file))
        self._vocabulary = {word: row for row, word in enumerate(arrays["words"].tolist())}
        self._vectors = arrays["vectors"] * arrays["scale"]
        self._hidden, self._hidden_bias = arrays["hidden"], arrays["hidden_bias"]
        self._head, self._head_bias = arrays["head"], float(arrays["head_bias"])

    def fit(
        self, before: Sequence[str], choices: Sequence[str], after: Sequence[str]
    ) -> list[float]:
        """For each choice, the log odds of its two seams, with the worse counting double."""
        vocabulary = self._vocabulary
        left = [number_of(word, vocabulary) for word in before]
        right = [number_of(word, vocabulary) for word in after]
        seams: list[list[int]] = []
        for choice in choices:
            line = [*left, *[number_of(word, vocabulary) for word in _words(choice)], *right]
            seams += line[: 2 * REACH], line[-2 * REACH :]
        inputs = self._vectors[seams].reshape(len(seams), -1)
        odds = (np.maximum(inputs @ self._hidden + self._hidden_bias, 0) @ self._head).tolist()
        return [
            (first + second + min(first, second)) / 3 + self._head_bias
            for first, second in zip(odds[::2], odds[1::2], strict=True)
        ]


def natural(before: Sequence[str], choices: Sequence[str], after: Sequence[str]) -> tuple[str, ...]:
    """The choices that read naturally here, best first. An earlier one has a head start."""
    odds = load_seams().fit(before, choices, after)
    fits = [
        fit if choice else fit - _DROP_PENALTY for fit, choice in zip(odds, choices, strict=True)
    ]
    ranked = sorted(range(len(choices)), key=lambda i: i * _HEAD_START - fits[i])
    return tuple(choices[i] for i in ranked if fits[i] >= _LEAST_NATURAL_ODDS + i * _HEAD_START / 2)


@cache
def _words(choice: str) -> list[str]:
    return [token.plain for token in tokenize(choice)]


load_seams = cache(Seams)
