"""The default model: one cascade for English, and one for the other languages."""

import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from unbarb_classifier.language import ENGLISH, Stretch, stretches
from unbarb_classifier.models.cascade import Cascade
from unbarb_classifier.models.folder import Manifest, SavedModel

BUNDLED = Path(__file__).parent / "bundled"
CASCADES = ("english", "multilingual")
"""The names of the two cascades' folders."""


def route(found: list[Stretch], named: str | None = None) -> tuple[str, str]:
    """What the English cascade reads of a text's stretches, and what the multilingual one reads.

    Both read a sentence whose language is unsure. The cascade of a language that the caller has
    named reads the whole text, and the other still reads the sentences that are surely its own.
    """
    text = "".join([stretch.text for stretch in found])
    if named == ENGLISH:
        return text, _joined([s for s in found if s.is_surely_foreign])
    if named:
        return _joined([s for s in found if s.is_surely_english and found[1:]]), text
    if all(s.sure and not s.is_surely_foreign for s in found):
        return text, ""
    english = [s for s in found if not s.is_surely_foreign]
    return _joined(english), _joined([s for s in found if not s.is_surely_english])


def _joined(parts: list[Stretch]) -> str:
    return "".join(part.readable for part in parts)


class ByLanguage(SavedModel):
    """Each label gets the higher of the two cascades' scores. A cascade is loaded on first use."""

    _uses_reader = True

    def __init__(
        self, folder: str | Path = BUNDLED, *, gate: bool = True, threads: int | None = None
    ) -> None:
        super().__init__(Manifest.read(folder))
        self.version += "" if gate else "+nogate"
        self._folder = Path(folder)
        self._load = partial(Cascade, gate=gate, reader=self._uses_reader, threads=threads)
        self._cascades: dict[str, Cascade] = {}
        self._loading = threading.Lock()
        for name in CASCADES:
            Manifest.read(self._folder / name)  # a damaged folder is named now, not in mid-stream

    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """See `Classifier`."""
        return self.score_stretches([stretches(text) for text in texts])

    def score_as(self, texts: Sequence[str], language: str) -> list[dict[str, float]]:
        """The scores of texts that the caller knows to be in `language`."""
        return self.score_stretches([stretches(text) for text in texts], language)

    def score_stretches(
        self, texts: Sequence[list[Stretch]], language: str | None = None
    ) -> list[dict[str, float]]:
        """The scores of texts that are already split by language."""
        routes = [route(found, language) for found in texts]
        scores = np.zeros((len(texts), len(self.labels)))
        for column, name in enumerate(CASCADES):
            if rows := [row for row, parts in enumerate(routes) if parts[column]]:
                read = self._cascade(name).probabilities([routes[row][column] for row in rows])
                scores[rows] = np.maximum(scores[rows], read)
        return self._named(scores.tolist())

    def _cascade(self, name: str) -> Cascade:
        with self._loading:
            if name not in self._cascades:
                self._cascades[name] = self._load(self._folder / name)
            return self._cascades[name]


class Quick(ByLanguage):
    """`--model quick`: the default model's gates alone, for firehoses."""

    _uses_reader = False

    def __init__(self, *, threads: int | None = None) -> None:
        super().__init__(threads=threads)
        self.name = f"{self.name}-quick"
