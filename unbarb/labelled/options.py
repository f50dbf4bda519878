"""The options for reading labelled posts."""

from unbarb_extractor.options import InputOptions
from unbarb_shared.options import Words, option


class LabelledOptions(InputOptions):
    """Which columns hold the labels."""

    panel = "Labelled data"
    without_flag = frozenset({"source", "budget", "pace"})

    label: Words = option([], "COLUMN[:VALUES][=LABEL]", "A column of labels; repeatable.")
    weight_column: str | None = option(
        None, "NAME", "Sample weights; 'weight' if there is one, or 'none'."
    )
    perspective: Words = option([], "[LABEL=]SCORE", "Label by saved Perspective scores.")
