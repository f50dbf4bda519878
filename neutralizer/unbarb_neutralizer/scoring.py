"""How a decision asks for scores: it yields texts and is sent theirs, so posts share a batch."""

from collections.abc import Generator, Sequence
from typing import TypeVar

from unbarb_shared.labels import ScoreMap

_T = TypeVar("_T")
Asking = Generator[list[str], Sequence[ScoreMap], _T]


def score(*texts: str) -> Asking[list[ScoreMap]]:
    """Use as `yield from score(...)`. A blank text has no scores."""
    asked = [text for text in dict.fromkeys(texts) if text.strip()]
    answers = dict(zip(asked, (yield asked) if asked else (), strict=True))
    return [answers.get(text, {}) for text in texts]
