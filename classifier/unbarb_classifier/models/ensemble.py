"""Several models as one, by mean or by vote."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from unbarb_classifier.models.folder import Manifest, SavedModel
from unbarb_classifier.models.model import load_model

BY_NAME = re.compile(r"default|hf:.+")
"""The members that are not copied in. A folder must not be able to name code to import."""


class _EnsembleManifest(Manifest):
    combine: Literal["mean", "vote"]
    members: list[Annotated[str, Field(pattern=rf"^({BY_NAME.pattern}|members/\d+)$")]]


class Ensemble(SavedModel):
    """Each label is judged by the members that have it. A vote's score is the share in favour."""

    def __init__(self, folder: str | Path) -> None:
        manifest = _EnsembleManifest.read(folder)
        super().__init__(manifest)
        self._votes = manifest.combine == "vote"
        self._members = [
            load_model(name if BY_NAME.fullmatch(name) else str(Path(folder, name)))
            for name in manifest.members
        ]

    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """A probability for each label of each text."""
        opinions: list[dict[str, list[float]]] = [defaultdict(list) for _ in texts]
        for member in self._members:
            for opinion, scores in zip(opinions, member.score(texts), strict=True):
                for label, threshold in member.thresholds.items():
                    score = scores[label] or 0.0
                    opinion[label].append(score >= threshold if self._votes else score)
        return [{label: fmean(votes) for label, votes in opinion.items()} for opinion in opinions]
