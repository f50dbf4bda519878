"""The six labels, as Jigsaw's Toxic Comment Classification Challenge defined them."""

import re

LABELS = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")

Scores = dict[str, float | None]
"""A probability for each label; None where the model lacks that label."""

_SYNONYMS = {
    "toxic": "toxicity offensive abusive",
    "severe_toxic": "severe_toxicity",
    "obscene": "obscenity profanity",
    "threat": "",
    "insult": "",
    "identity_hate": "identity_attack hate hateful hate_speech",
}
_OUR_NAMES = {
    name.replace("_", ""): ours
    for ours, names in _SYNONYMS.items()
    for name in [ours, *names.split()]
}


def standard_label(name: str) -> str | None:
    """Which of the six a data set or a model means by a name such as "Identity Attack"."""
    return _OUR_NAMES.get(re.sub(r"^is(?=[\W_])|[\W_]|experimental$", "", name.strip().lower()))
