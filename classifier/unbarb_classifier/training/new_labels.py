"""Give a cascade labels that it did not have."""

import copy

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from unbarb_classifier.models.cascade_manifest import Band, CascadeManifest
from unbarb_classifier.training.cascade.network import Gate, Reader, Verdict, pooled, reshape
from unbarb_classifier.training.fit import Examples, predict

_MOST_ROWS = 4000
_SCORING_TOKENS = 2048
_INVERSE_PENALTY = 0.05
_UNSEEN_LOGIT = -4.0
"""For a label of which this cascade reads no example."""


class _Pooling(nn.Module):
    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return pooled(x, mask)


def add_to_network(network: Reader | Gate, examples: Examples, device: str | None) -> None:
    """Start each new label as a logistic regression on what a verdict is given.

    A verdict's own units know only about abuse, and a few hundred steps do not teach them more.
    """
    rows = np.random.default_rng(0).permutation(len(examples.tokens))[:_MOST_ROWS]
    verdicts = [module for module in network.modules() if isinstance(module, Verdict)]
    bare = copy.deepcopy(network, {id(verdict): _Pooling() for verdict in verdicts})
    features = predict(bare, [examples.tokens[row] for row in rows], _SCORING_TOKENS, device)
    by_verdict = features.reshape(len(rows), len(verdicts), -1).swapaxes(0, 1)
    for verdict, seen in zip(verdicts, by_verdict, strict=True):
        for label in range(verdict.head.out_features, examples.targets.shape[1]):
            targets, weights = examples.targets[rows, label], examples.weights[rows, label]
            known = ~np.isnan(targets)
            _add_line(verdict, *_line(seen[known], targets[known] >= 0.5, weights[known]))


def _line(
    features: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> tuple[Tensor, Tensor]:
    if not is_positive.any():
        return torch.zeros(1, features.shape[1]), torch.tensor([_UNSEEN_LOGIT])
    mean = features.mean(0)
    spread = features.std(0).mean()
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500)
    model.fit((features - mean) / spread, is_positive, weights)
    slopes = model.coef_ / spread
    return torch.tensor(slopes).float(), torch.tensor(model.intercept_ - slopes @ mean).float()


@torch.no_grad()
def _add_line(verdict: Verdict, slopes: Tensor, intercept: Tensor) -> None:
    """Two more units pass the line on unchanged, since gelu(x) - gelu(-x) is x."""
    hidden, head = verdict.hidden, verdict.head
    biases = torch.cat([hidden.bias, intercept, -intercept])
    reshape(hidden, torch.cat([hidden.weight, slopes, -slopes]), biases)
    weights = torch.block_diag(head.weight, torch.tensor([[1.0, -1.0]]))  # type: ignore[no-untyped-call]
    reshape(head, weights, torch.cat([head.bias, torch.zeros(1)]))


def add_to_manifest(manifest: CascadeManifest, labels: list[str]) -> None:
    """A new label is read on as readily as any other."""
    new = len(labels) - len(manifest.labels)
    manifest.labels = labels
    manifest.scale += [1.0] * new
    manifest.bias += [0.0] * new
    manifest.gate_opens += [min(manifest.gate_opens)] * new
    manifest.early_exits = [
        Band(low=band.low + [min(band.low)] * new, high=band.high + [max(band.high)] * new)
        for band in manifest.early_exits
    ]
