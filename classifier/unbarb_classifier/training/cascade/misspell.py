"""Misspell training text, so that a model reads through what the normalizer cannot undo."""

import random
from collections.abc import Iterable

from unbarb_shared.text.vocabulary import charged


def some_misspelled(texts: Iterable[str], share: float, seed: int) -> list[str]:
    """The texts, with about `share` of them misspelled."""
    rng = random.Random(seed)
    return [_misspell(text, rng) if rng.random() < share else text for text in texts]


def _misspell(text: str, rng: random.Random) -> str:
    """Damage a word or two in ways that the normalizer cannot always undo."""
    words = text.split(" ")
    long = [i for i, word in enumerate(words) if len(word) > 3 and word.isalpha()]
    telling = [i for i in long if words[i].lower() in charged()]
    for pool in (long, telling):
        if pool and rng.random() < 0.7:
            i = rng.choice(pool)
            word = words[i]
            cut = rng.randrange(1, len(word) - 1)
            words[i] = rng.choice(
                [
                    word[:cut] + word[cut + 1 :],
                    word[:cut] + word[cut + 1 : cut + 2] + word[cut] + word[cut + 2 :],
                    word[:cut] + " " + word[cut:],
                    word[:cut] + rng.choice("*xv0413") + word[cut + 1 :],
                    word[:cut] + word[cut] + word[cut:],
                    word + "\0",
                ]
            )
    return " ".join(words).replace("\0 ", "").replace("\0", "")
