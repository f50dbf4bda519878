"""The default model: one cascade for English, and one for the other languages."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from unbarb_classifier.language import ENGLISH, UNKNOWN, Stretch, stretches
from unbarb_classifier.models.cascade import Cascade
from unbarb_classifier.models.folder import Manifest, SavedModel

BUNDLED = Path(__file__).parent / "bundled"
CASCADES = ("english", "multilingual")
"""The names of the two cascades' folders."""


def route(text: str, named: str | None = None) -> tuple[str, str]:
    """What the English cascade reads of `text`, and what the multilingual one reads.

    Both read a sentence whose language is unsure. The cascade of a language that the caller has
    named reads the whole text, and the other still reads the sentences that are surely its own.
    """
    found = stretches(text)
    if named == ENGLISH:
        return text, _joined([s for s in found if s.sure and _is_foreign(s)])
    if named:
        return _joined([s for s in found if s.sure and s.language == ENGLISH and found[1:]]), text
    if all(stretch.sure and not _is_foreign(stretch) for stretch in found):
        return text, ""
    english = [s for s in found if not s.sure or not _is_foreign(s)]
    others = [s for s in found if not s.sure or s.language != ENGLISH]
    return _joined(english), _joined(others)


def _is_foreign(stretch: Stretch) -> bool:
    return stretch.language not in (ENGLISH, UNKNOWN)


def _joined(parts: list[Stretch]) -> str:
    return "".join(part.readable for part in parts)


class ByLanguage(SavedModel):
    """Each label gets the higher of the two cascades' scores. A cascade is loaded on first use."""

    def __init__(
        self, folder: str | Path = BUNDLED, *, gate: bool = True, threads: int | None = None
    ) -> None:
        super().__init__(Manifest.read(folder))
        self.version += "" if gate else "+nogate"
        self._folder = Path(folder)
        self._gate, self._reader, self._threads = gate, True, threads
        self._cascades: dict[str, Cascade] = {}
        self._loading = threading.Lock()
        for name in CASCADES:
            Manifest.read(self._folder / name)  # a damaged folder is named now, not in mid-stream

    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """See `Classifier`."""
        return self.score_as(texts, None)

    def score_as(self, texts: Sequence[str], language: str | None) -> list[dict[str, float]]:
        """The scores of texts that the caller knows to be in `language`."""
        routes = [route(text, language) for text in texts]
        scores = np.zeros((len(texts), len(self.labels)))
        for column, name in enumerate(CASCADES):
            if rows := [row for row, parts in enumerate(routes) if parts[column]]:
                read = self._cascade(name).probabilities([routes[row][column] for row in rows])
                scores[rows] = np.maximum(scores[rows], read)
        return self._named(scores.tolist())

    def _cascade(self, name: str) -> Cascade:
        with self._loading:
            if name not in self._cascades:
                self._cascades[name] = Cascade(
                    self._folder / name, gate=self._gate, reader=self._reader, threads=self._threads
                )
            return self._cascades[name]


class Quick(ByLanguage):
    """`--model quick`: the default model's gates alone, for firehoses."""

    def __init__(self, *, threads: int | None = None) -> None:
        super().__init__(threads=threads)
        self.name = f"{self.name}-quick"
        self._reader = False
