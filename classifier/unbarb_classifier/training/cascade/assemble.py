"""Export a cascade's networks to its folder, and calibrate it."""

import random
from pathlib import Path

from tokenizers import Tokenizer

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.models.cascade import Cascade
from unbarb_classifier.models.cascade_manifest import CascadeManifest
from unbarb_classifier.training.cascade.export import export_gate, export_reader
from unbarb_classifier.training.cascade.network import Gate, Reader
from unbarb_classifier.training.fit import Tokens
from unbarb_classifier.training.platt import platt

_SAMPLE = 1000


def write_reader(
    folder: Path, manifest: CascadeManifest, reader: Reader, tokenizer: Tokenizer, seen: Tokens
) -> None:
    """Write the reader and its tokenizer. `seen` is text of the kind that it will read."""
    folder.mkdir(parents=True, exist_ok=True)
    export_reader(reader, _sample(seen), [folder / name for name in manifest.reader_files])
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def write_gate(folder: Path, gate: Gate, seen: Tokens) -> None:
    """Write the gate."""
    export_gate(gate, _sample(seen), folder / "gate.onnx")


def calibrate(folder: Path, manifest: CascadeManifest, held_out: Dataset) -> None:
    """Write the manifest, with the `scale` and `bias` that fit the held-out rows."""
    manifest.write(folder)
    line = platt(Cascade(folder).logits(held_out.texts), held_out.targets, held_out.weights)
    manifest.scale, manifest.bias = ([round(number, 3) for number in part] for part in line)
    manifest.write(folder)


def _sample(seen: Tokens) -> Tokens:
    return random.Random(0).sample(seen, min(_SAMPLE, len(seen)))
