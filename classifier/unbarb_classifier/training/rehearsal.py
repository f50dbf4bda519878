"""Posts that the default model was built from: most to rehearse, and some to test it on after."""

import random

from unbarb_classifier.models.by_language import BUNDLED

REHEARSAL = "rehearsal.txt"
"""In a bundled cascade's folder: some of its written posts, for `train fast` to rehearse."""


_KEPT_BACK = 600
_LONG_SHARE = 0.1
_POSTS_IN_A_LONG_ONE = (2, 7)


def kept_back(cascade: str) -> list[str]:
    """The posts that are never rehearsed."""
    return _posts(cascade)[:_KEPT_BACK]


def rehearsed(cascade: str, count: int, seed: int) -> list[str]:
    """`count` texts at most. The posts are short, so some texts are several of them joined."""
    rng, posts = random.Random(seed), _posts(cascade)[_KEPT_BACK:]
    return [
        " ".join(rng.sample(posts, rng.randint(*_POSTS_IN_A_LONG_ONE)))
        if rng.random() < _LONG_SHARE
        else post
        for post in rng.sample(posts, min(count, len(posts)))
    ]


def _posts(cascade: str) -> list[str]:
    return (BUNDLED / cascade / REHEARSAL).read_text(encoding="utf-8").splitlines()
