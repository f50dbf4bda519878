"""Take attention heads and feed-forward units out of a trained reader.

The method is the Optimal Brain Surgeon's (Hassibi and Stork 1992), applied to whole units as in
ZipLM (Kurtic et al. 2023): drop those whose work the others can best take over, and refit the
others by least squares. Each layer is fitted to the unpruned reader's states, so it also makes up
for the errors of the layers before it.
"""

import copy
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from unbarb_classifier.models.windows import equal_length_batches
from unbarb_classifier.training.cascade.network import Layer, Reader, reshape
from unbarb_classifier.training.fit import Tokens

_DAMPING = 1e-3
_DROPPED_AT_ONCE = 32
_CARE_FOR_ALL_STATES = 0.3
"""Beside the directions that move the sample's verdicts. Other texts will need other ones."""


class Size(NamedTuple):
    """What one layer keeps."""

    heads: int
    units: int


def pruned(reader: Reader, size: Size, sample: Tokens) -> Reader:
    """A smaller copy of `reader`. `sample` is text of the kind that it will read."""
    batches = [
        torch.tensor([sample[r] for r in rows]) for rows in equal_length_batches(sample, 2048)
    ]
    stakes, slim = _stakes(reader.eval(), batches), copy.deepcopy(reader)
    with torch.no_grad():
        theirs = ours = [reader.embed(tokens) for tokens in batches]
        for whole, layer in zip(_layers(reader), _layers(slim), strict=True):
            wanted = [x + whole.mix(whole.attend(x, _no_padding(x))) for x in theirs]
            gathered = [layer.attend(x, _no_padding(x)) for x in ours]
            missing = _joined(wanted) - _joined(ours)
            kept = _thin(
                layer.mix,
                _joined(gathered),
                missing,
                stakes[whole.mix],
                size.heads,
                layer.HEAD_WIDTH,
            )
            _keep_outputs(layer.qkv, kept.repeat(3))
            theirs = [whole.mix_norm(x) for x in wanted]
            ours = [
                layer.mix_norm(x + layer.mix(g[..., kept]))
                for x, g in zip(ours, gathered, strict=True)
            ]

            wanted = [x + whole.down(whole.widen(x)) for x in theirs]
            missing = _joined(wanted) - _joined(ours)
            kept = _thin(
                layer.down, layer.widen(_joined(ours)), missing, stakes[whole.down], size.units
            )
            _keep_outputs(layer.up, kept)
            theirs = [whole.down_norm(x) for x in wanted]
            ours = [layer.down_norm(x + layer.down(layer.widen(x))) for x in ours]
    return slim


def _thin(
    linear: nn.Linear, inputs: Tensor, outputs: Tensor, stakes: Tensor, groups: int, width: int = 1
) -> Tensor:
    """Refit `linear` to the best `groups` runs of `width` inputs, and say which inputs it kept."""
    mean, centred = inputs.mean(0), inputs - inputs.mean(0)
    moments = (centred.T @ centred).double()
    damping = _DAMPING * moments.diag().mean()
    inverse = torch.linalg.inv(moments + damping * torch.eye(len(moments)))
    weights = inverse @ ((centred.T @ outputs).double() + damping * linear.weight.T)
    kept = torch.arange(len(moments)).view(-1, width)
    while len(kept) > groups:
        own = weights[kept]
        blocks = inverse[kept[:, :, None], kept[:, None, :]]
        losses = (torch.linalg.solve(blocks, own) * (own @ stakes)).sum((1, 2))
        count = min(_DROPPED_AT_ONCE // width, len(kept) - groups)
        order = losses.argsort()
        dropped, kept = kept[order[:count]].flatten(), kept[order[count:]]
        takeover = torch.linalg.solve(inverse[dropped][:, dropped], inverse[dropped]).T
        weights -= takeover @ weights[dropped]
        inverse -= takeover @ inverse[dropped]
    is_kept = torch.isin(torch.arange(len(moments)), kept)
    weight = weights[is_kept].float()
    reshape(linear, weight.T, outputs.mean(0) - mean[is_kept] @ weight)
    return is_kept


def _stakes(reader: Reader, batches: list[Tensor]) -> dict[nn.Module, Tensor]:
    """For each layer that writes to the states: how much each direction matters to the verdicts."""
    written: dict[nn.Module, Tensor] = {}
    linears = [linear for layer in _layers(reader) for linear in (layer.mix, layer.down)]
    hooks = [
        linear.register_forward_hook(lambda module, _, output: written.update({module: output}))
        for linear in linears
    ]
    moments = torch.zeros(len(linears), *[reader.words.embedding_dim] * 2)
    for tokens in batches[::3]:
        logits = reader(tokens, torch.ones_like(tokens).bool())
        doubt = (logits.sigmoid() * (-logits).sigmoid()).detach()
        probe = (logits * doubt.sqrt() * torch.randn_like(logits)).sum()
        slopes = torch.stack(torch.autograd.grad(probe, list(written.values()))).flatten(1, 2)
        moments += slopes.mT @ slopes
    for hook in hooks:
        hook.remove()
    evenly = _CARE_FOR_ALL_STATES * torch.eye(moments.shape[-1])
    return {
        linear: (moment / moment.diag().mean() + evenly).double()
        for linear, moment in zip(linears, moments, strict=True)
    }


def _layers(reader: Reader) -> Iterator[Layer]:
    return (layer for layer in reader.layers if isinstance(layer, Layer))


def _keep_outputs(linear: nn.Linear, is_kept: Tensor) -> None:
    reshape(linear, linear.weight[is_kept], linear.bias[is_kept])


def _no_padding(x: Tensor) -> Tensor:
    return torch.ones(x.shape[:2], dtype=torch.bool)


def _joined(batches: list[Tensor]) -> Tensor:
    return torch.cat([batch.flatten(0, 1) for batch in batches])
