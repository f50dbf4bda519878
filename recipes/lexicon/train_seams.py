"""Train the fluency network: python -m recipes.lexicon.train_seams DATA"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from unbarb_neutralizer.languages.en.fluency import RARE, REACH, number_of
from unbarb_neutralizer.languages.en.lexicon import FOLDER
from unbarb_neutralizer.matching.rulebook import Rulebook
from unbarb_neutralizer.matching.words import EDGE, read_words
from unbarb_shared.policy import Policy

_SETS = (
    "plain_reddit plain_reddit plain_tweets olid toxic_spans paradetox davidson edos dynahate "
    "measuring_hate_speech jigsaw"
)
_LONGEST_TEXT = 400
_WORDS, _WIDTH, _HIDDEN = 9000, 40, 256
_STEPS, _BATCH = 16_000, 2048


def read_text(train: Path) -> list[str]:
    """Every word of the training texts, as the rules see them, with edges between the texts."""
    rulebook, words = Rulebook(Policy()), [EDGE] * REACH
    for name in _SETS.split():
        rows = pd.read_parquet(train / f"{name}.parquet")
        for text in [*rows.text, *(rows.references.explode() if name == "paradetox" else ())]:
            if len(text) <= _LONGEST_TEXT:
                words += [word.plain for word in read_words(text, rulebook)] + [EDGE] * REACH
    return words


def draw_seams(text: Tensor, edge: int) -> tuple[Tensor, Tensor]:
    """Real seams, and as many broken ones: joined at random, or with a word lost or changed."""
    places = torch.randint(REACH + 1, len(text) - REACH - 1, (_BATCH,))
    places = places[(text[places] != edge) | (text[places - 1] != edge)]
    around = places[:, None] + torch.arange(-REACH, REACH)
    real, broken = text[around], text[around]
    other, kind = real.roll(1, 0), torch.randint(8, (len(real),))
    broken[kind < 2, REACH:] = other[kind < 2, REACH:]
    broken[kind == 2, REACH:] = text[around[kind == 2, REACH:] + 1]
    broken[kind == 3, :REACH] = text[around[kind == 3, :REACH] - 1]
    for side, changed in ((REACH - 1, kind // 2 == 2), (REACH, kind // 2 == 3)):
        broken[changed, side] = other[changed, side]
    return torch.cat([real, broken]), torch.arange(2 * len(real)).lt(len(real)).float()


def train(words: list[str], path: Path) -> None:
    """Write the network, with its word vectors in int8."""
    torch.manual_seed(0)
    known = [*RARE, *(word for word, _ in Counter(words).most_common(_WORDS) if len(word) < 16)]
    vocabulary = {word: number for number, word in enumerate(known)}
    text = torch.tensor([number_of(word, vocabulary) for word in words])
    vectors, hidden = nn.Embedding(len(known), _WIDTH), nn.Linear(2 * REACH * _WIDTH, _HIDDEN)
    vectors.weight.data *= 0.1
    head = nn.Linear(_HIDDEN, 1)
    network = nn.Sequential(vectors, nn.Flatten(), hidden, nn.ReLU(), head)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, _STEPS, pct_start=0.05)
    for _ in range(_STEPS):
        seams, is_real = draw_seams(text, vocabulary[EDGE])
        loss = nn.functional.binary_cross_entropy_with_logits(network(seams)[:, 0], is_real)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
    scale = vectors.weight.data.abs().amax(1, keepdim=True) / 127
    np.savez_compressed(
        path,
        words=known,
        vectors=(vectors.weight.data / scale).round().to(torch.int8),
        scale=scale,
        hidden=hidden.weight.data.T.contiguous(),
        hidden_bias=hidden.bias.data,
        head=head.weight.data[0],
        head_bias=head.bias.data[0],
    )


if __name__ == "__main__":
    train(read_text(Path(sys.argv[1]) / "train"), FOLDER / "seams.npz")
