"""How a decision asks for scores: it yields texts and is sent theirs, so posts share a batch."""

from collections.abc import Generator, Sequence
from typing import TypeVar

from unbarb_shared.labels import ScoreMap

_T = TypeVar("_T")
Asking = Generator[list[str], Sequence[ScoreMap], _T]


class Scorer:
    """Asks on behalf of one post, and never twice for the same text."""

    def __init__(self) -> None:
        self._known: dict[str, ScoreMap] = {"": {}}

    def __call__(self, *texts: str) -> Asking[list[ScoreMap]]:
        """Use with `yield from`. A blank text has no scores."""
        stripped = [text.strip() for text in texts]
        if asked := [text for text in dict.fromkeys(stripped) if text not in self._known]:
            self._known.update(zip(asked, (yield asked), strict=True))
        return [self._known[text] for text in stripped]
