"""Which words drove each label, for any model."""

import random
import re
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbarb_classifier.models.model import Model

_WORD = re.compile(r"\S+")
_PASSAGE_WORDS = 40
_QUESTIONS = 800
_HEADS_SHOWN = 3


def explain(model: Model, text: str) -> dict[str, Any]:
    """Each word's share of each score, and a transformer's attention.

    In a long text, each label is explained by the passage that scores highest on it.
    """
    spans = [word.span() for word in _WORD.finditer(text)]
    if not spans:
        return {"words": []}
    cuts = np.linspace(0, len(spans), -(-len(spans) // _PASSAGE_WORDS) + 1).astype(int)
    passages = [spans[start:end] for start, end in pairwise(cuts)]
    wholes = [text[passage[0][0] : passage[-1][1]] for passage in passages]
    scores = model.matrix(wholes)
    worst = scores.argmax(axis=0)
    words = []
    for number in sorted(set(worst)):
        shares = _shapley(model, [text[start:end] for start, end in passages[number]])
        for (start, end), row in zip(passages[number], shares.round(4).tolist(), strict=True):
            own = {n: s for n, s, w in zip(model.labels, row, worst, strict=True) if w == number}
            words.append({"start": start, "end": end, "word": text[start:end], "shares": own})
    if not hasattr(model.plugin, "attention"):
        return {"words": words}
    top = int(scores.max(axis=0).argmax())
    return {"words": words, "attention": _attention(model, wholes[worst[top]], model.labels[top])}


def _shapley(model: Model, words: list[str]) -> NDArray[np.float64]:
    """What each word adds, on average, as the words are put in one by one in random orders.

    Leaving out one word at a time would blame neither of two insults.
    """
    rng, count = random.Random(0), len(words)
    orders = [rng.sample(range(count), count) for _ in range(_QUESTIONS // count // 2)]
    orders += [order[::-1] for order in orders]
    steps = [
        [" ".join(words[i] for i in sorted(order[:size])) for size in range(1, count + 1)]
        for order in orders
    ]
    distinct = list({text for texts in steps for text in texts})
    scores = dict(zip(distinct, model.matrix(distinct), strict=True))
    shares = np.zeros((count, len(model.labels)))
    for order, texts in zip(orders, steps, strict=True):
        shares[order] += np.diff([scores[text] for text in texts], axis=0, prepend=0)
    return shares / len(orders)


def _attention(model: Model, text: str, label: str) -> dict[str, Any]:
    tokens, maps, importance = model.plugin.attention(text, label)  # type: ignore[attr-defined]
    ranked = importance.flatten().argsort(descending=True)[:_HEADS_SHOWN].tolist()
    heads = [divmod(place, importance.shape[1]) for place in ranked]
    return {
        "label": label,
        "tokens": tokens,
        "head_importance": np.round(importance.tolist(), 4).tolist(),
        "maps": [
            {
                "layer": layer,
                "head": head,
                "weights": np.round(maps[layer, head].tolist(), 4).tolist(),
            }
            for layer, head in heads
        ],
    }
