"""Export the two networks to a model folder, and calibrate it."""

import random
from pathlib import Path

from tokenizers import Tokenizer

from unbarb_classifier.dataset import Dataset
from unbarb_classifier.models.cascade import Cascade, CascadeManifest
from unbarb_classifier.training.cascade.export import export_gate, export_reader
from unbarb_classifier.training.cascade.network import Gate, Reader
from unbarb_classifier.training.fit import Tokens
from unbarb_classifier.training.platt import platt

_SAMPLE = 2000


def assemble(
    folder: Path,
    manifest: CascadeManifest,
    reader: Reader,
    gate: Gate,
    tokenizer: Tokenizer,
    trained_on: Tokens,
    held_out: Dataset,
) -> None:
    """Write all but `ngrams.npz`, and fill in the manifest's `scale` and `bias`."""
    sample = random.Random(0).sample(trained_on, min(_SAMPLE, len(trained_on)))
    export_reader(reader, sample, folder / "reader.onnx")
    export_gate(gate, sample, folder / "gate.onnx")
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    manifest.write(folder)
    line = platt(Cascade(folder).logits(held_out.texts), held_out.targets, held_out.weights)
    manifest.scale, manifest.bias = ([round(number, 3) for number in part] for part in line)
    manifest.write(folder)
