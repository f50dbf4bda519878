"""The six labels, as Jigsaw's Toxic Comment Classification Challenge defined them."""

LABELS = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")

Scores = dict[str, float | None]
"""A probability for each label; None where the model lacks that label."""
