"""The training loop that the reader and the gate share."""

import copy
import logging
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from unbarb_classifier.recipe.network import Gate, Reader

logger = logging.getLogger(__name__)

_GROUP_TOKENS = 384
_GROUPS_A_STEP = 6
_WARM_UP = 0.04


@dataclass(frozen=True)
class Examples:
    """Token sequences, with a target (NaN for none) and a weight for each label."""

    tokens: Sequence[Sequence[int]]
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]


def fit(
    network: Reader | Gate,
    epochs: Sequence[Examples],
    *,
    rate: float,
    word_rate: float,
) -> None:
    """Train in place. Steps run on a bfloat16 copy, which is three times as fast on a CPU."""
    fast = copy.deepcopy(network).bfloat16()
    pairs = [
        (exact, rounded)
        for exact, rounded in zip(network.parameters(), fast.parameters(), strict=True)
        if exact is not network.words.weight
    ]
    dense = [exact for exact, _ in pairs]
    optimizers: list[tuple[torch.optim.Optimizer, float]] = [
        (torch.optim.AdamW(dense, betas=(0.9, 0.98), weight_decay=0.02, fused=True), rate),
        (torch.optim.SparseAdam([network.words.weight]), word_rate),
    ]
    plans = [list(_steps(epoch.tokens, random.Random(i))) for i, epoch in enumerate(epochs)]
    total, done, started, losses = sum(map(len, plans)), 0, time.monotonic(), []
    for examples, plan in zip(epochs, plans, strict=True):
        rows_a_step = len(examples.tokens) / len(plan)
        for step in plan:
            loss = _loss(fast, examples, step) / rows_a_step
            loss.backward()  # type: ignore[no-untyped-call]
            for exact, rounded in pairs:
                assert rounded.grad is not None
                exact.grad = rounded.grad.float()
            assert fast.words.weight.grad is not None
            network.words.weight.grad = word_grad = fast.words.weight.grad.float().coalesce()
            fast.zero_grad()
            torch.nn.utils.clip_grad_norm_(dense, 2.0)
            done += 1
            pace = min(done / total / _WARM_UP, (1 - done / total) / (1 - _WARM_UP) + 0.01)
            for optimizer, peak in optimizers:
                optimizer.param_groups[0]["lr"] = peak * pace
                optimizer.step()
            for exact, rounded in pairs:
                rounded.data.copy_(exact.data)
            touched = word_grad.indices()[0]
            fast.words.weight.data[touched] = network.words.weight.data[touched].bfloat16()
            losses.append(loss.item())
            if done % 200 == 0:
                left = (time.monotonic() - started) * (total - done) / done / 60
                logger.info("%d/%d: loss %.3f, %.0f min left", done, total, np.mean(losses), left)
                losses.clear()


def _loss(network: Reader | Gate, examples: Examples, step: list[list[int]]) -> Tensor:
    rows = np.concatenate(step)
    targets = torch.from_numpy(examples.targets[rows])
    weights = torch.from_numpy(examples.weights[rows]) * ~targets.isnan()
    logits = network([torch.tensor([examples.tokens[row] for row in group]) for group in step])
    return functional.binary_cross_entropy_with_logits(
        logits.float(), targets.nan_to_num(), weights, reduction="sum"
    )


def _steps(tokens: Sequence[Sequence[int]], rng: random.Random) -> Iterator[list[list[int]]]:
    """Each step mixes a few groups of rows; the rows of a group are equally long."""
    by_length = defaultdict(list)
    for row in rng.sample(range(len(tokens)), len(tokens)):
        by_length[len(tokens[row])].append(row)
    groups = [
        rows[start : start + _GROUP_TOKENS // length]
        for length, rows in by_length.items()
        for start in range(0, len(rows), _GROUP_TOKENS // length)
    ]
    rng.shuffle(groups)
    for start in range(0, len(groups), _GROUPS_A_STEP):
        yield groups[start : start + _GROUPS_A_STEP]
