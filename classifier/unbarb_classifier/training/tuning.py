"""Train a network further while holding it to what it said before, wherever no label says else."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unbarb_classifier.models.cascade_manifest import CascadeManifest
from unbarb_classifier.models.probability import sigmoid
from unbarb_classifier.training.cascade.network import Gate, Layer, Reader
from unbarb_classifier.training.fit import Examples, fit, predict

_SCORING_TOKENS = 2048


class Lesson(NamedTuple):
    """Each of `epochs` picks rows of `examples`. A NaN target asks for the old answer."""

    examples: Examples
    epochs: list[NDArray[np.intp]]
    batch_tokens: int


class Pace(NamedTuple):
    """See `fit`. Unless `is_deep`, the weight matrices of the reader's layers stay as they are."""

    rate: float
    word_rate: float
    epsilon: float
    is_deep: bool = False


class _Calibrated(nn.Module):
    """The logits of all of a network's exits, side by side, as its cascade calibrates them."""

    def __init__(self, network: Reader | Gate, manifest: CascadeManifest) -> None:
        super().__init__()
        self.network = network
        self._scale, self._bias = torch.tensor(manifest.scale), torch.tensor(manifest.bias)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        # In training mode a row stops at an exit that is sure of it, even one that is wrong.
        logits: Tensor = self.network.eval()(tokens, mask)
        return (logits * self._scale.to(logits) + self._bias.to(logits)).flatten(1)


def tune(
    network: Reader | Gate,
    manifest: CascadeManifest,
    lesson: Lesson,
    pace: Pace,
    *,
    seed: int,
    device: str | None,
) -> None:
    """In place. Each exit is held to its own answers, so the manifest's constants stay valid."""
    student, (examples, epochs, batch_tokens) = _Calibrated(network, manifest), lesson
    before = sigmoid(predict(student, examples.tokens, _SCORING_TOKENS, device))
    exits = before.shape[1] // len(manifest.labels)
    given, weights = np.tile(examples.targets, exits), np.tile(examples.weights, exits) / exits
    targets = np.where(np.isnan(given), before, given)
    if not pace.is_deep:
        _freeze_matrices(network)
    fit(
        student,
        [
            Examples([examples.tokens[r] for r in rows], targets[rows], weights[rows])
            for rows in epochs
        ],
        rate=pace.rate,
        word_rate=pace.word_rate,
        epsilon=pace.epsilon,
        batch_tokens=batch_tokens,
        seed=seed,
        device=device,
    )


def _freeze_matrices(network: Reader | Gate) -> None:
    """They are exported in 7 bits, which would round away what a few posts can change."""
    for layer in network.modules():
        if isinstance(layer, Layer):
            for weight in layer.parameters():
                weight.requires_grad_(weight.ndim == 1)
