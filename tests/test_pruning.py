"""The recipe's pruning, on a reader that is only tiny."""

import random

import numpy as np
import torch

from recipes.default_model.imitation import Imitation
from recipes.default_model.pruning import Size, pruned
from unbarb_classifier.models.networks import Network
from unbarb_classifier.training.cascade.export import export_reader, import_reader
from unbarb_classifier.training.cascade.network import Reader
from unbarb_classifier.training.fit import Examples, fit, predict


def reader_and_texts():
    torch.manual_seed(0)
    rng = random.Random(0)
    texts = [rng.choices(range(50), k=rng.randint(4, 9)) for _ in range(400)]
    return Reader(tokens=50, width=64, exits=[1, 2], window=16, labels=3).eval(), texts


def test_pruning_finds_the_parts_that_do_no_work(tmp_path):
    reader, texts = reader_and_texts()
    for layer in reader.layers:
        layer.mix.weight.data[:, :32] = 0
        layer.down.weight.data[:, ::2] = 0
    slim = pruned(reader, Size(heads=1, units=128), texts)
    assert np.allclose(predict(slim, texts, 512), predict(reader, texts, 512), atol=0.02)

    paths = [tmp_path / "first.onnx", tmp_path / "second.onnx"]
    export_reader(slim, texts, paths)
    assert np.allclose(Network(paths[:1], 3)(texts), predict(reader, texts, 512)[:, 0], atol=0.05)
    assert [layer.heads for layer in import_reader(paths).layers] == [1, 1]


def test_imitation_needs_no_labels_and_leaves_the_whole_reader_as_it_was():
    reader, texts = reader_and_texts()
    slim, wanted = pruned(reader, Size(heads=1, units=32), texts), predict(reader, texts, 512)
    slim.verdicts[0].head.bias.data += 1
    unlabelled = Examples(
        texts, np.full((400, 3), np.nan, np.float32), np.ones((400, 3), np.float32)
    )
    before = np.abs(predict(slim, texts, 512) - wanted).mean()
    fit(Imitation(reader, slim), [unlabelled] * 3, rate=1e-3, batch_tokens=400)
    assert np.abs(predict(slim, texts, 512) - wanted).mean() < before / 3
    assert np.array_equal(predict(reader, texts, 512), wanted)
