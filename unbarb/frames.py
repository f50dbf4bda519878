"""Results as a pandas DataFrame."""

from collections.abc import Iterable, Sequence
from typing import Any

from unbarb_shared.errors import require
from unbarb_shared.labels import LABELS
from unbarb_shared.records import Result

_FIELDS = (
    "flagged", "action", "reason", "output", "labels", "language", "review", "advice", "edits",
    "spans", "model",
)  # fmt: skip


def results_frame(results: Sequence[Result], model_labels: Iterable[str], like: object) -> Any:
    """A column for each score and each field of the verdict, on the index of `like`."""
    pandas = require("pandas", "pandas")
    index = like.index if isinstance(like, pandas.Series) else None
    labels = list(dict.fromkeys([*LABELS, *model_labels]))
    scores = [result.scores or {} for result in results]
    fields = [result.model_dump(mode="json", include=set(_FIELDS)) for result in results]
    verdicts = pandas.DataFrame(fields, columns=_FIELDS).astype({"flagged": bool})
    frame = pandas.concat([pandas.DataFrame(scores, columns=labels, dtype=float), verdicts], axis=1)
    return frame if index is None else frame.set_axis(index)
