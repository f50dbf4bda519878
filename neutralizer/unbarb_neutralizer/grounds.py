"""Why a post was changed or withheld: a `reason` for the operator and `advice` for the author."""

from typing import NamedTuple


class Ground(NamedTuple):
    """The advice never quotes the post, since it travels where the text may not."""

    reason: str
    advice: str


_GENERAL = "This may come across as hostile, so please try a calmer wording."
_ADVICE_BY_LABEL = {
    "threat": "Please take out anything that could be read as a threat or a wish of harm.",
    "identity_hate": "Please make your point without putting people down for who they are.",
    "sexual": "Please leave out the sexual remarks.",
    "insult": "Please say what you disagree with, and leave out the remarks about the person.",
    "obscene": "Your point will come across better without the swearing.",
}

BLOCKED = Ground("blocked word", "Please take out the word that this community does not allow.")
SLUR = Ground("slur", "Please leave out the slur, which hurts people even when it is meant kindly.")
CITED = Ground("cites a slur or abuse", "Please describe the words used, or mask them.")
HARM = Ground("words that threaten or wish harm", _ADVICE_BY_LABEL["threat"])
EXPLICIT = Ground("sexually explicit", _ADVICE_BY_LABEL["sexual"])
ATTACK = Ground("an insult that no edit removes", _ADVICE_BY_LABEL["insult"])
DEMEANING = Ground("demeaning word", "Please choose a word that does not demean anyone.")
OWN_RULE = Ground("a rule of the policy", "Please use the wording that this community asks for.")
SWEARING = Ground("swearing that no edit removes cleanly", _ADVICE_BY_LABEL["obscene"])
UNCLEAR = Ground("flagged, and no edit clears the flag", _GENERAL)


def for_labels(labels: list[str], *, only_near: bool = False) -> Ground:
    """The ground for labels that the policy withholds."""
    advice = next((said for label, said in _ADVICE_BY_LABEL.items() if label in labels), None)
    reason = "flagged, and near the threshold for " * only_near + ", ".join(labels)
    return Ground(reason, advice or "Please check this post against the community's rules.")
