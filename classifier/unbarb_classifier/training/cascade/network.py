"""The two networks, in torch: the reader (a small transformer) and the gate before it."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_NORM_EPSILON = 1e-12


class Layer(nn.Module):
    """One BERT layer, with the three attention projections fused."""

    HEAD_WIDTH = 32

    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = width // self.HEAD_WIDTH
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.mix_norm = nn.LayerNorm(width, _NORM_EPSILON)
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)
        self.down_norm = nn.LayerNorm(width, _NORM_EPSILON)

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

    def forward(self, x: Tensor, mask: Tensor, first_only: bool) -> Tensor:
        """The next state of every token, or of the first alone."""
        query, key, value = self.qkv(x).view(*mask.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        if first_only:
            x, query = x[:, :1], query[:, :, :1]
        attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        x = self.mix_norm(x + self.mix(attended.transpose(1, 2).flatten(2)))
        out: Tensor = self.down_norm(x + self.down(functional.gelu(self.up(x))))
        return out


class Reader(nn.Module):
    """A BERT encoder whose last layer computes the first token alone, which is all that is read."""

    def __init__(self, tokens: int, width: int, layers: int, window: int, labels: int) -> None:
        super().__init__()
        self.words = nn.Embedding(tokens, width)
        self.places = nn.Parameter(torch.zeros(window, width))
        self.norm = nn.LayerNorm(width, _NORM_EPSILON)
        self.layers = nn.ModuleList(Layer(width) for _ in range(layers))
        self.head = nn.Linear(width, labels)

    @classmethod
    def from_bert(cls, bert: Any, window: int, labels: int) -> "Reader":
        """A pretrained encoder under a new head."""
        shape = bert.config.vocab_size, bert.config.hidden_size, len(bert.encoder.layer)
        reader = cls(*shape, window, labels)
        nn.init.constant_(reader.head.bias, -2.0)
        embeddings = bert.embeddings
        reader.words, reader.norm = embeddings.word_embeddings, embeddings.LayerNorm
        places = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
        reader.places.data = places[:window].detach().clone()
        for layer, pretrained in zip(reader.layers, bert.encoder.layer, strict=True):
            assert isinstance(layer, Layer)
            layer.adopt(pretrained)
        return reader

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """See `fit`."""
        x = self.norm(self.words(tokens) + self.places[: tokens.shape[1]])
        for layer in self.layers:
            x = layer(x, mask, first_only=layer is self.layers[-1])
        return _in_full_precision(self.head, x[:, 0])


class Gate(nn.Module):
    """A convolution over three tokens at a time: a hundredth of the reader's cost."""

    SPAN = 3

    def __init__(self, tokens: int, labels: int, width: int = 96, features: int = 256) -> None:
        super().__init__()
        self.words = nn.Embedding(tokens, width)
        self.convolve = nn.Linear(self.SPAN * width, features)
        self.hidden = nn.Linear(2 * features, features // 2)
        self.head = nn.Linear(features // 2, labels)

    @classmethod
    def from_reader(cls, reader: Reader) -> "Gate":
        """Untrained, but for the principal components of the reader's word vectors."""
        gate = cls(reader.words.num_embeddings, reader.head.out_features)
        centred = reader.words.weight.data - reader.words.weight.data.mean(0)
        axes = torch.linalg.svd(centred, full_matrices=False).Vh[: gate.words.embedding_dim]
        gate.words.weight.data = centred @ axes.T / (centred @ axes.T).std() / 2
        return gate

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """See `fit`."""
        real, length = mask[..., None], tokens.shape[1]
        x = functional.pad(self.words(tokens) * real, (0, 0, 0, self.SPAN - 1))
        x = torch.cat([x[:, i : i + length] for i in range(self.SPAN)], dim=-1)
        x = self.convolve(x).relu() * real
        pooled = torch.cat([x.amax(1), x.sum(1) / real.sum(1)], dim=-1)
        return _in_full_precision(self.head, self.hidden(pooled).relu())


def _in_full_precision(head: nn.Linear, x: Tensor) -> Tensor:
    with torch.autocast(x.device.type, enabled=False):
        logits: Tensor = head(x.float())
    return logits
