"""The standard labels, and which of them a text's scores reach."""

import re
from collections.abc import Mapping

SELF_HARM = "self_harm"
JIGSAW_LABELS = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")
LABELS = (*JIGSAW_LABELS, "sexual", SELF_HARM)
ATTACKS = frozenset({"threat", "identity_hate", "insult", "sexual"})
"""The labels for harm that is aimed at someone."""

DEFAULT_THRESHOLD = 0.5

Scores = dict[str, float | None]
"""A probability for each label; None where the model lacks that label."""
ScoreMap = Mapping[str, float | None]

_SYNONYMS = {
    "toxic": "toxicity offensive abusive",
    "severe_toxic": "severe_toxicity",
    "obscene": "obscenity profanity",
    "threat": "",
    "insult": "",
    "identity_hate": "identity_attack hate hateful hate_speech",
    "sexual": "sexual_explicit sexually_explicit",
    "self_harm": "",
}
_OUR_NAMES = {
    name.replace("_", ""): ours
    for ours, names in _SYNONYMS.items()
    for name in [ours, *names.split()]
}


def standard_label(name: str) -> str | None:
    """Which of ours a data set or a model means by a name such as "Identity Attack"."""
    return _OUR_NAMES.get(re.sub(r"^is(?=[\W_])|[\W_]|experimental$", "", name.strip().lower()))


def reached(scores: ScoreMap, thresholds: Mapping[str, float], share: float = 1) -> list[str]:
    """The labels whose scores reach their thresholds, or that share of them."""
    return [
        label
        for label, score in scores.items()
        if score is not None and score >= share * thresholds.get(label, DEFAULT_THRESHOLD)
    ]


def flagging(scores: ScoreMap, thresholds: Mapping[str, float]) -> list[str]:
    """The labels that flag a text. Self-harm never does."""
    return [label for label in reached(scores, thresholds) if label != SELF_HARM]
