"""What was learnt about single words from the training data. `recipes/lexicon` derives it."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


def _lines(name: str) -> list[list[str]]:
    text = (FOLDER / name).read_text(encoding="utf-8")
    return [line.split() for line in text.splitlines()]


@cache
def parts_of_speech() -> dict[str, frozenset[str]]:
    """For `noun`, `plural`, `verb` and so on, the words that are usually that."""
    return {name: frozenset(words) for name, *words in _lines("parts_of_speech.txt")}


@cache
def blame() -> dict[str, float]:
    """How often raters marked a word as the toxic part of a toxic comment."""
    return {word: float(share) for word, share in _lines("blame.txt")}


@cache
def critic_weights() -> dict[str, tuple[float, ...]]:
    """For each feature of a rewrite, its weights for: broken, abusive, abusive beside scores."""
    return {name: tuple(map(float, weights)) for name, *weights in _lines("critic.txt")}


@cache
def build_up_weights() -> dict[str, float]:
    """How much more often each word or pair of words is in a cruel post than in a harmless one."""
    return {name: float(weight) for name, weight in _lines("build_up.txt")}
