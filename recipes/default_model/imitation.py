"""A pruned reader learns from the reader that it was cut from, as well as from the labels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from unbarb_classifier.training.cascade.network import Exit, Reader, all_logits

_TEMPERATURE = 2.0
"""Softens the logits, so that the order of unlikely texts is learnt too."""
_STATES_WEIGHT = 3.0
"""The states carry what pretraining taught, which eight logits cannot pass on."""


class Imitation(nn.Module):
    """For `fit`: the pruned reader's logits, and how far it strays from the whole one."""

    def __init__(self, whole: Reader, pruned: Reader) -> None:
        super().__init__()
        self.whole, self.pruned = whole.requires_grad_(False), pruned

    def forward(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The whole reader reads each row as far as the pruned one does."""
        exits, x = self.pruned.read(tokens, mask), self.whole.embed(tokens)
        rows, costs = exits[0].rows, []
        for ours, (layers, verdict) in zip(exits, self.whole.parts(), strict=True):
            x, rows = x[torch.isin(rows, ours.rows)], ours.rows
            for layer in layers:
                x = layer(x, mask[rows])
            costs.append(_distance(ours, Exit(rows, x, verdict(x, mask[rows])), mask[rows]))
        return all_logits(exits), torch.stack(costs).sum()


def _distance(ours: Exit, theirs: Exit, mask: Tensor) -> Tensor:
    softened = (theirs.logits / _TEMPERATURE).sigmoid()
    of_logits = functional.binary_cross_entropy_with_logits(
        ours.logits / _TEMPERATURE, softened, reduction="sum"
    )
    errors = (ours.states - theirs.states).square().mean(-1) / theirs.states[mask].var(0).mean()
    return of_logits + _STATES_WEIGHT * ((errors * mask).sum(1) / mask.sum(1)).sum()
