"""The two networks, in torch: the reader (a small transformer) and the gate before it.

Both take groups of equally long token sequences, so nothing is ever padded or masked.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from unbarb_shared.labels import LABELS


class Layer(nn.Module):
    """One BERT layer, with the three attention projections fused."""

    def __init__(self, bert_layer: Any) -> None:
        super().__init__()
        attention = bert_layer.attention.self
        parts = (attention.query, attention.key, attention.value)
        self.heads: int = attention.num_attention_heads
        self.qkv = nn.Linear(attention.query.in_features, 3 * attention.query.out_features)
        self.qkv.weight.data = torch.cat([part.weight.data for part in parts])
        self.qkv.bias.data = torch.cat([part.bias.data for part in parts])
        self.mix: nn.Linear = bert_layer.attention.output.dense
        self.mix_norm: nn.LayerNorm = bert_layer.attention.output.LayerNorm
        self.up: nn.Linear = bert_layer.intermediate.dense
        self.down: nn.Linear = bert_layer.output.dense
        self.down_norm: nn.LayerNorm = bert_layer.output.LayerNorm

    def forward(self, x: Tensor, shapes: Sequence[torch.Size], first_only: bool) -> Tensor:
        """`x` is every token of every group, end to end."""
        sizes = [shape.numel() for shape in shapes]
        attended = []
        for group, shape in zip(self.qkv(x).split(sizes), shapes, strict=True):
            query, key, value = group.view(*shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            query = query[:, :, :1] if first_only else query
            weights = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1)
            attended.append((weights @ value).transpose(1, 2).reshape(-1, x.shape[-1]))
        if first_only:
            groups = zip(torch.split(x, sizes), shapes, strict=True)
            x = torch.cat([group.view(*shape, -1)[:, 0] for group, shape in groups])
        x = self.mix_norm(x + self.mix(torch.cat(attended)))
        out: Tensor = self.down_norm(x + self.down(functional.gelu(self.up(x))))
        return out


class Reader(nn.Module):
    """A BERT encoder whose last layer computes the first token alone, which is all that is read."""

    def __init__(self, bert: Any, window: int) -> None:
        super().__init__()
        embeddings = bert.embeddings
        self.words: nn.Embedding = embeddings.word_embeddings
        self.words.sparse = True
        places = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
        self.places = nn.Parameter(places[:window].detach().clone())
        self.norm: nn.LayerNorm = embeddings.LayerNorm
        self.layers = nn.ModuleList(Layer(layer) for layer in bert.encoder.layer)
        self.head = nn.Linear(bert.config.hidden_size, len(LABELS))
        nn.init.constant_(self.head.bias, -2.0)

    def forward(self, groups: Sequence[Tensor]) -> Tensor:
        """Logits for each sequence, group after group."""
        shapes = [group.shape for group in groups]
        places = torch.cat([torch.arange(length).repeat(count) for count, length in shapes])
        x = self.words(torch.cat([group.flatten() for group in groups]))
        x = self.norm(x + functional.embedding(places, self.places))
        for layer in self.layers:
            x = layer(x, shapes, first_only=layer is self.layers[-1])
        logits: Tensor = self.head(x)
        return logits


class Gate(nn.Module):
    """A convolution over three tokens at a time: a hundredth of the reader's cost."""

    SPAN = 3

    def __init__(self, reader_words: Tensor, width: int = 96, features: int = 256) -> None:
        super().__init__()
        centred = reader_words - reader_words.mean(0)
        vectors = centred @ torch.linalg.svd(centred, full_matrices=False).Vh[:width].T
        self.words = nn.Embedding(len(vectors), width, sparse=True)
        self.words.weight.data = vectors / vectors.std() / 2
        self.convolve = nn.Linear(self.SPAN * width, features)
        self.hidden = nn.Linear(2 * features, features // 2)
        self.head = nn.Linear(features // 2, len(LABELS))

    def forward(self, groups: Sequence[Tensor]) -> Tensor:
        """Logits for each sequence, group after group."""
        pooled = []
        for group in groups:
            x = functional.pad(self.words(group), (0, 0, 0, self.SPAN - 1))
            length = group.shape[1]
            x = torch.cat([x[:, i : i + length] for i in range(self.SPAN)], dim=-1)
            x = self.convolve(x).relu()
            pooled.append(torch.cat([x.amax(1), x.mean(1)], dim=-1))
        logits: Tensor = self.head(self.hidden(torch.cat(pooled)).relu())
        return logits
