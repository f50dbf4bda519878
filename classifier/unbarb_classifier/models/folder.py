"""Model folders. `model.json` names the kind; the other files are data, never code."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from unbarb_shared.errors import ModelError, describe

MANIFEST = "model.json"

RUNTIMES = {
    "by_language": "unbarb_classifier.models.by_language:ByLanguage",
    "cascade": "unbarb_classifier.models.cascade:Cascade",
    "linear": "unbarb_classifier.models.classical:Linear",
    "trees": "unbarb_classifier.models.classical:Trees",
    "recurrent": "unbarb_classifier.models.recurrent:Recurrent",
    "transformer": "unbarb_classifier.models.transformer:Transformer",
    "ensemble": "unbarb_classifier.models.ensemble:Ensemble",
}


class Manifest(BaseModel):
    """What every `model.json` holds. A runtime adds its own fields."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    format: Literal[1, 2] = 1
    runtime: Annotated[str, Field(pattern=f"^({'|'.join(RUNTIMES)})$")]
    name: str
    version: str
    labels: list[str]
    thresholds: dict[str, float]
    english_only: bool = True
    languages: list[str] | None = None
    """Those that it judges, if it is not for English only. None stands for any."""

    @classmethod
    def read(cls, folder: str | Path) -> Self:
        """Raises ModelError."""
        try:
            return cls.model_validate_json(Path(folder, MANIFEST).read_bytes())
        except FileNotFoundError:
            raise ModelError(
                f"{folder} has no {MANIFEST}; for Hugging Face, use hf:{folder}"
            ) from None
        except ValidationError as error:
            newer = error.errors()[0]["loc"] == ("format",)
            problem = "a newer unbarb wrote it; upgrade" if newer else describe(error)
            raise ModelError(f"{Path(folder, MANIFEST)}: {problem}") from None

    def write(self, folder: Path) -> None:
        """Save it in its model's folder."""
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


class SavedModel:
    """The part of the classifier protocol that a manifest fills in."""

    def __init__(self, manifest: Manifest) -> None:
        self.name = manifest.name
        self.version = manifest.version
        self.labels = manifest.labels
        self.thresholds = manifest.thresholds
        self.english_only = manifest.english_only
        self.languages = manifest.languages

    def _named(self, rows: Iterable[Any]) -> list[dict[str, float]]:
        return [dict(zip(self.labels, row, strict=True)) for row in rows]
