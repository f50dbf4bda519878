"""The one loop that trains every torch network, on a GPU when there is one.

A network takes padded token ids and a mask that is true on real tokens, and gives logits. One
that can stop early gives rows by exits by labels, and its earlier exits learn from its last.
One that has a cost of its own gives that too, summed over the rows.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from unbarb_classifier.models.devices import best_device
from unbarb_classifier.progress import tracked

Tokens = Sequence[Sequence[int]]

_WARM_UP = 0.05
_HEAD_RATE = 1e-3
"""At an encoder's own rate, a new head never learns the rare labels."""
_EARLY_EXIT_WEIGHT = 0.3
_SHORTEST_COUNTED = 20
"""Shorter rows count as this long, or one batch of them would outweigh ten others."""


@dataclass(frozen=True)
class Examples:
    """Token sequences, with a target (NaN for none) and a weight for each label."""

    tokens: Tokens
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]


class Batches:
    """Token sequences, kept end to end on a device and handed out in batches of like length."""

    def __init__(self, tokens: Tokens, device: torch.device) -> None:
        self._lengths = np.fromiter(map(len, tokens), np.int64, len(tokens))
        flat = np.fromiter(chain(chain.from_iterable(tokens), [0]), np.int32)
        self._flat = torch.from_numpy(flat).to(device)
        self._sizes = torch.from_numpy(self._lengths).to(device)
        self._starts = self._sizes.cumsum(0) - self._sizes

    def plan(self, size: int, rng: np.random.Generator) -> list[tuple[Tensor, int]]:
        """The rows and width of each batch of about `size` tokens, in random order."""
        order = np.argsort(self._lengths + rng.random(len(self._lengths)))
        lengths = self._lengths[order]
        batch = np.cumsum(lengths.clip(min=_SHORTEST_COUNTED)) // size
        counts = np.unique(batch, return_counts=True)[1]
        rows = torch.split(torch.from_numpy(order).to(self._flat.device), counts.tolist())
        widths = lengths[counts.cumsum() - 1].tolist()
        return [(rows[i], widths[i]) for i in rng.permutation(len(rows))]

    def take(self, rows: Tensor, width: int) -> tuple[Tensor, Tensor]:
        """A network's two inputs."""
        places = torch.arange(width, device=rows.device)
        mask = places < self._sizes[rows, None]
        return self._flat[torch.where(mask, self._starts[rows, None] + places, -1)].long(), mask


def fit(
    network: nn.Module,
    epochs: Sequence[Examples],
    *,
    rate: float,
    batch_tokens: int,
    word_rate: float | None = None,
    epsilon: float = 1e-8,
    seed: int = 0,
    device: str | None = None,
) -> None:
    """Train in place, with a rate that rises and then falls to nothing.

    The last layer, and any module that has `is_new`, learn at a higher rate. A gradient below
    `epsilon` takes a step in proportion to its size, where Adam would take a full one.
    """
    place = best_device(device)
    network.to(place).train()
    rng = np.random.default_rng(seed)
    loaded = {key: _load(epoch, place) for key, epoch in {id(e): e for e in epochs}.items()}
    steps = [
        (batches, targets, weights, batch)
        for batches, targets, weights in (loaded[id(epoch)] for epoch in epochs)
        for batch in batches.plan(batch_tokens, rng)
    ]
    rows_a_step = sum(len(epoch.tokens) for epoch in epochs) / len(steps)
    optimizer = _optimizer(network, rate, word_rate or rate, epsilon)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / len(steps) / _WARM_UP, 1 - done / len(steps))
    )
    for batches, targets, weights, (rows, width) in tracked(steps, "training"):
        with half_precision(place), _quick_attention(place):
            answer = network(*batches.take(rows, width))
        logits, own_cost = answer if isinstance(answer, tuple) else (answer, 0)
        loss = _loss(logits.float(), targets[rows], weights[rows]) + own_cost
        torch.autograd.backward(loss / rows_a_step)
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    network.eval()


def _loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    entropy = partial(functional.binary_cross_entropy_with_logits, reduction="sum")
    if logits.ndim == 2:
        return entropy(logits, targets, weights)
    early, last = logits[:, :-1], logits[:, -1]
    taught = last.detach().sigmoid()
    taught = torch.where(weights > 0, (taught + targets) / 2, taught)[:, None].expand_as(early)
    row_weights = weights.amax(1)[:, None, None] * _EARLY_EXIT_WEIGHT
    return entropy(last, targets, weights) + entropy(early, taught, row_weights)


def _load(examples: Examples, device: torch.device) -> tuple[Batches, Tensor, Tensor]:
    targets = torch.tensor(examples.targets, device=device)
    weights = torch.tensor(examples.weights, device=device) * ~targets.isnan()
    return Batches(examples.tokens, device), targets.nan_to_num(), weights


@torch.no_grad()
def predict(
    network: nn.Module, tokens: Tokens, batch_tokens: int, device: str | None = None
) -> NDArray[np.float32]:
    """The logits of each token sequence."""
    place = best_device(device)
    network.to(place).eval()
    batches = Batches(tokens, place)
    plan = batches.plan(batch_tokens, np.random.default_rng(0))
    with half_precision(place):
        logits = torch.cat([network(*batches.take(*step)) for step in tracked(plan, "scoring")])
    return logits[torch.cat([rows for rows, _ in plan]).argsort()].float().cpu().numpy()


def head_of(network: nn.Module) -> nn.Linear:
    """The layer that gives the logits."""
    return [module for module in network.modules() if isinstance(module, nn.Linear)][-1]


def start_at_base_rates(network: nn.Module, examples: Examples) -> None:
    """Spare a new head the steps that it would take to learn how rare each label is."""
    if (bias := head_of(network).bias) is not None:
        bias.data = torch.tensor(examples.targets).nanmean(0).logit(eps=1e-3)


def half_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def _quick_attention(device: torch.device) -> AbstractContextManager[object]:
    """On a CPU the fused kernel takes half as long again to train."""
    return sdpa_kernel(SDPBackend.MATH) if device.type == "cpu" else nullcontext()


def _optimizer(
    network: nn.Module, rate: float, word_rate: float, epsilon: float
) -> torch.optim.Optimizer:
    tables = {module.weight for module in network.modules() if isinstance(module, nn.Embedding)}
    new = [module for module in network.modules() if getattr(module, "is_new", False)]
    head = {parameter for part in (head_of(network), *new) for parameter in part.parameters()}
    rates: dict[Tensor, float] = dict.fromkeys(network.parameters(), rate)
    rates |= dict.fromkeys(tables, word_rate) | dict.fromkeys(head, max(rate, _HEAD_RATE))
    groups = [
        {"params": [p for p in rates if rates[p] == lr], "lr": lr, "weight_decay": 0.01}
        for lr in sorted(set(rates.values()))
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=epsilon, fused=True)
