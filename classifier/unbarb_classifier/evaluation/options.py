"""The options of evaluation."""

from unbarb_shared.options import Options, SeedOptions, option


class IntervalOptions(SeedOptions):
    """How the intervals around each figure are drawn."""

    panel = "Evaluation"

    bootstrap: int = option(200, "N", "Resamples for the intervals; 200.", ge=0)


class GoalOptions(Options):
    """What a threshold is chosen for."""

    panel = "Goal: the best F1, unless"

    precision: float | None = option(
        None, "SHARE", "Find the most at this precision or better.", gt=0, le=1
    )
    recall: float | None = option(
        None, "SHARE", "Flag the least at this recall or better.", gt=0, le=1
    )
