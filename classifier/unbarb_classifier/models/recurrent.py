"""A bidirectional LSTM or GRU over word vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from tokenizers import Tokenizer

from unbarb_classifier.models.folder import Manifest, SavedModel
from unbarb_classifier.models.windows import equal_length_batches, split_windows
from unbarb_shared.errors import extra
from unbarb_shared.text import normalize

with extra("hf"):
    import torch
    from safetensors.torch import load_file
    from torch import Tensor, nn

    from unbarb_classifier.models.devices import best_device

WEIGHTS = "weights.safetensors"

Cell = Literal["lstm", "gru"]

_HIDDEN = 96
_BATCH_TOKENS = 8192


class RecurrentNetwork(nn.Module):
    """The states of both directions are pooled by maximum and by mean."""

    def __init__(self, cell: Cell, vectors: Tensor, labels: int) -> None:
        super().__init__()
        self.words = nn.Embedding(len(vectors), vectors.shape[1], _weight=vectors.float())
        self.dropout = nn.Dropout1d(0.25)
        kind = nn.LSTM if cell == "lstm" else nn.GRU
        self.ahead, self.back = (kind(vectors.shape[1], _HIDDEN, batch_first=True) for _ in "ab")
        self.head = nn.Linear(4 * _HIDDEN, labels)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """See `fit`. Reversing each row within its own length keeps padding from being read."""
        x = self.dropout(self.words(tokens).mT).mT
        lengths = mask.sum(1, keepdim=True)
        reverse = (lengths - 1 - torch.arange(tokens.shape[1], device=x.device)).clamp(min=0)
        backwards = x.take_along_dim(reverse[..., None], dim=1)
        states = torch.cat([self.ahead(x)[0], self.back(backwards)[0]], dim=-1).float()
        highest = states.masked_fill(~mask[..., None], -1).amax(1)
        logits: Tensor = self.head(
            torch.cat([highest, (states * mask[..., None]).sum(1) / lengths], 1)
        )
        return logits


def read_words(texts: Sequence[str], tokenizer: Tokenizer) -> list[list[int]]:
    """Token ids; never none."""
    normalized = [normalize(text) for text in texts]
    encodings = tokenizer.encode_batch_fast(normalized, add_special_tokens=False)
    return [encoding.ids or [0] for encoding in encodings]


class _RecurrentManifest(Manifest):
    cell: Cell
    window: int


class Recurrent(SavedModel):
    """A long text gets, for each label, the score of its worst window."""

    def __init__(self, folder: str | Path, *, device: str | None = None) -> None:
        manifest = _RecurrentManifest.read(folder)
        super().__init__(manifest)
        self._window = manifest.window
        self._tokenizer = Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
        self._device = best_device(device)
        weights = load_file(Path(folder, WEIGHTS))
        self._network = RecurrentNetwork(manifest.cell, weights["words.weight"], len(self.labels))
        self._network.load_state_dict(weights)
        self._network.to(self._device).eval()

    @torch.inference_mode()
    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """A probability for each label of each text."""
        pieces = [
            (owner, window)
            for owner, tokens in enumerate(read_words(texts, self._tokenizer))
            for window in split_windows(tokens, self._window, self._window // 8)
        ]
        scores = np.zeros((len(texts), len(self.labels)))
        for rows in equal_length_batches([window for _, window in pieces], _BATCH_TOKENS):
            tokens = torch.tensor([pieces[row][1] for row in rows], device=self._device)
            found = self._network(tokens, torch.ones_like(tokens).bool()).sigmoid().cpu().numpy()
            np.maximum.at(scores, [pieces[row][0] for row in rows], found)
        return self._named(scores.tolist())
