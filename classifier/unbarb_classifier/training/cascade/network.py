"""A cascade's networks in torch: the gate, and the reader, a transformer that can stop early."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_NORM_EPSILON = 1e-12
_LEAST_DOUBT = 0.15


class Layer(nn.Module):
    """One BERT layer, with the three attention projections fused. It may have been pruned."""

    HEAD_WIDTH = 32

    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.mix_norm = nn.LayerNorm(width, _NORM_EPSILON)
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)
        self.down_norm = nn.LayerNorm(width, _NORM_EPSILON)

    @property
    def heads(self) -> int:
        """How many attention heads it has."""
        return self.mix.in_features // self.HEAD_WIDTH

    def adopt(self, bert_layer: Any) -> None:
        """Take over a pretrained layer's weights."""
        attention = bert_layer.attention.self
        parts = (attention.query, attention.key, attention.value)
        self.qkv.weight.data = torch.cat([part.weight.data for part in parts])
        self.qkv.bias.data = torch.cat([part.bias.data for part in parts])
        self.mix = bert_layer.attention.output.dense
        self.mix_norm = bert_layer.attention.output.LayerNorm
        self.up = bert_layer.intermediate.dense
        self.down = bert_layer.output.dense
        self.down_norm = bert_layer.output.LayerNorm

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """The next state of every token."""
        x = self.mix_norm(x + self.mix(self.attend(x, mask)))
        out: Tensor = self.down_norm(x + self.down(self.widen(x)))
        return out

    def attend(self, x: Tensor, mask: Tensor) -> Tensor:
        """What each head gathers for each token."""
        query, key, value = self.qkv(x).view(*mask.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        # torch's own attention works in float32 on a CPU, which slows training by a fifth.
        padding = torch.where(mask[:, None, None], 0.0, -1e4).to(query.dtype)
        weights: Tensor = (query @ key.mT * self.HEAD_WIDTH**-0.5 + padding).softmax(-1)
        return weights.matmul(value).transpose(1, 2).flatten(2)

    def widen(self, x: Tensor) -> Tensor:
        """The feed-forward units."""
        return functional.gelu(self.up(x))


class Verdict(nn.Module):
    """From the states of a text's tokens to its logits."""

    is_new = True
    """See `fit`."""

    def __init__(self, width: int, labels: int, hidden: int = 128) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * width, hidden)
        self.head = nn.Linear(hidden, labels)
        nn.init.constant_(self.head.bias, -2.5)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """The logits, in full precision."""
        features = pooled(x, mask)
        with torch.autocast(x.device.type, enabled=False):
            logits: Tensor = self.head(functional.gelu(self.hidden(features)))
        return logits


def pooled(x: Tensor, mask: Tensor) -> Tensor:
    """Each feature's highest value beside its mean, so that polite words do not dilute abuse."""
    real = mask[..., None]
    highest, mean = x.masked_fill(~real, -1e4).amax(1), (x * real).sum(1) / real.sum(1)
    return torch.cat([highest, mean], dim=-1).float()


class Exit(NamedTuple):
    """The rows of a batch that came as far as one exit, and what the reader made of them."""

    rows: Tensor
    states: Tensor
    logits: Tensor


class Reader(nn.Module):
    """A BERT encoder that gives a verdict after each of the layers that `exits` counts."""

    def __init__(
        self, tokens: int, width: int, exits: Sequence[int], window: int, labels: int
    ) -> None:
        super().__init__()
        self.exits = list(exits)
        self.words = nn.Embedding(tokens, width)
        self.places = nn.Parameter(torch.zeros(window, width))
        self.norm = nn.LayerNorm(width, _NORM_EPSILON)
        self.layers = nn.ModuleList(Layer(width) for _ in range(exits[-1]))
        self.verdicts = nn.ModuleList(Verdict(width, labels) for _ in exits)

    @classmethod
    def from_bert(cls, bert: Any, exits: Sequence[int], window: int, labels: int) -> "Reader":
        """A pretrained encoder under new verdicts."""
        reader = cls(1, bert.config.hidden_size, exits, window, labels)
        embeddings = bert.embeddings
        reader.words, reader.norm = embeddings.word_embeddings, embeddings.LayerNorm
        places = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
        reader.places.data = places[:window].detach().clone()
        for layer, pretrained in zip(reader.layers, bert.encoder.layer, strict=True):
            assert isinstance(layer, Layer)
            layer.adopt(pretrained)
        return reader

    @classmethod
    def from_state(cls, state: dict[str, Tensor], exits: Sequence[int]) -> "Reader":
        """A saved reader."""
        tokens, width = state["words.weight"].shape
        reader = cls(tokens, width, exits, len(state["places"]), len(state["verdicts.0.head.bias"]))
        _load(reader, state)
        return reader

    def embed(self, tokens: Tensor) -> Tensor:
        """The states that the first layer is given."""
        x: Tensor = self.norm(self.words(tokens) + self.places[: tokens.shape[1]])
        return x

    def parts(self) -> list[tuple[list[Any], Any]]:
        """The layers between one exit and the next, each with the verdict that follows them."""
        layers = [list(self.layers)[start:end] for start, end in pairwise([0, *self.exits])]
        return list(zip(layers, self.verdicts, strict=True))

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """The logits of every exit, as rows by exits by labels."""
        return all_logits(self.read(tokens, mask))

    def read(self, tokens: Tensor, mask: Tensor) -> list[Exit]:
        """In training, the surer an exit is of a row, the likelier the row stops there.

        The deep layers then spend their time on the texts that they will be given.
        """
        x, rows = self.embed(tokens), torch.arange(len(tokens), device=tokens.device)
        exits: list[Exit] = []
        for layers, verdict in self.parts():
            if exits and self.training:
                goes_on = _drawn_by_doubt(exits[-1].logits)
                rows, x, mask = rows[goes_on], x[goes_on], mask[goes_on]
            for layer in layers:
                x = layer(x, mask)
            exits.append(Exit(rows, x, verdict(x, mask)))
        return exits


def all_logits(exits: Sequence[Exit]) -> Tensor:
    """Rows by exits by labels. A row that stopped early keeps the logits that it had."""
    logits = [exits[0].logits]
    for later in exits[1:]:
        logits.append(logits[-1].index_put((later.rows,), later.logits))
    return torch.stack(logits, dim=1)


def reshape(linear: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    """Give a layer these weights, whatever their size."""
    linear.weight, linear.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias)
    linear.out_features, linear.in_features = weight.shape


def _load(network: nn.Module, state: dict[str, Tensor]) -> None:
    """Pruning and new labels change the sizes of layers, so each takes the size that was saved."""
    for name, module in network.named_modules():
        if isinstance(module, nn.Linear):
            reshape(module, state[f"{name}.weight"], state[f"{name}.bias"])
    network.load_state_dict(state)


def _drawn_by_doubt(logits: Tensor) -> Tensor:
    """A random choice of rows, never empty, in which a row is certain if a label stands at 0.5."""
    scores = logits.detach().sigmoid()
    doubt = (4 * scores * (1 - scores)).amax(dim=1).clamp(min=_LEAST_DOUBT)
    margin = doubt - torch.rand_like(doubt)
    return (margin > 0) | (margin == margin.max())


class Gate(nn.Module):
    """A convolution over three tokens at a time, at a sixteenth of the cost of one layer."""

    SPAN = 3

    def __init__(self, tokens: int, labels: int, width: int, features: int = 384) -> None:
        super().__init__()
        self.words = nn.Embedding(tokens, width)
        self.convolve = nn.Linear(self.SPAN * width, features)
        self.verdict = Verdict(features, labels)

    @classmethod
    def from_reader(cls, reader: Reader, labels: int, width: int) -> "Gate":
        """Untrained, but for the principal components of the reader's word vectors."""
        gate = cls(reader.words.num_embeddings, labels, width)
        centred = reader.words.weight.data - reader.words.weight.data.mean(0)
        reduced = centred @ torch.linalg.svd(centred, full_matrices=False).Vh[:width].T
        gate.words.weight.data = reduced / reduced.std() / 2
        return gate

    @classmethod
    def from_state(cls, state: dict[str, Tensor]) -> "Gate":
        """A saved gate."""
        tokens, width = state["words.weight"].shape
        gate = cls(tokens, len(state["verdict.head.bias"]), width)
        _load(gate, state)
        return gate

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """See `fit`."""
        length = tokens.shape[1]
        x = functional.pad(self.words(tokens) * mask[..., None], (0, 0, 0, self.SPAN - 1))
        x = torch.cat([x[:, i : i + length] for i in range(self.SPAN)], dim=-1)
        logits: Tensor = self.verdict(self.convolve(x).relu(), mask)
        return logits
