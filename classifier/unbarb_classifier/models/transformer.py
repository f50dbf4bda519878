"""A fine-tuned Hugging Face encoder. Its folder also loads with transformers alone."""

from pathlib import Path

from unbarb_classifier.models.folder import Manifest
from unbarb_classifier.models.hugging_face import HuggingFace


class Transformer(HuggingFace):
    """`hf:FOLDER`, with the labels and thresholds that training chose."""

    def __init__(
        self, folder: str | Path, *, device: str | None = None, precision: str | None = None
    ) -> None:
        self._manifest = manifest = Manifest.read(folder)
        super().__init__(
            str(folder), device=device, precision=precision, english_only=manifest.english_only
        )
        self.name, self.version = manifest.name, manifest.version
        self.thresholds = manifest.thresholds

    def _find_columns(self, names: dict[int, str], renamed: str) -> dict[str, int]:
        return {label: column for column, label in enumerate(self._manifest.labels)}
