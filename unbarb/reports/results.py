"""Count stored results for a report, as they are read, so that a run of any size fits in memory."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

from pydantic_core import from_json

from unbarb.pipeline.provenance import Provenance
from unbarb.sinks.tables import read_provenance
from unbarb_classifier.evaluation.summary import Summary
from unbarb_extractor.dates import as_time
from unbarb_extractor.files import FileSource
from unbarb_shared.errors import InputError
from unbarb_shared.labels import LABELS, flagging
from unbarb_shared.records import Action, Result

logger = logging.getLogger(__name__)

_COLUMNS = ("source", "id", "op", "text", "action", "flagged", "created_at", "community", "model")


def summarize_results(
    names: list[str], load_thresholds: Callable[[], dict[str, float]]
) -> tuple[Summary, dict[str, float], list[Provenance]]:
    """Also gives the thresholds, if results of version 0.1.0, which lack `labels`, needed them."""
    summary, unreadable = Summary(), 0
    thresholds: dict[str, float] = {}
    models: set[str] = set()
    for fields in (row for name in names for row in _rows(name)):
        has_labels = fields.get("labels") is not None and "review" in fields
        if fields and not has_labels:
            thresholds = thresholds or load_thresholds()
        try:
            result = _as_result(fields, thresholds, has_labels)
        except ValueError:
            unreadable += 1
            continue
        summary.actions[result.action] += 1
        if result.action not in (Action.SKIPPED, Action.ERROR):
            scores = {n: score for n, score in (result.scores or {}).items() if score is not None}
            labels = result.labels if has_labels else _likely_labels(scores, thresholds)
            models.add(result.model or "")
            summary.labels |= dict.fromkeys([*scores, *labels])
            summary.add(result, tuple(labels) if result.flagged else ())
    if unreadable:
        logger.warning("left out %s rows that are not results", f"{unreadable:,}")
    if not summary.posts:
        raise InputError("none of the results has scores")
    return summary, thresholds, _provenance(names, models - {""})


def _provenance(names: list[str], models: set[str]) -> list[Provenance]:
    """What the files record, and for any other model in the results, its name."""
    recorded = filter(None, dict.fromkeys(map(read_provenance, names)))
    known = [Provenance.model_validate_json(text) for text in recorded]
    others = models.difference(made.model for made in known)
    return [*known, *(Provenance(model=model) for model in sorted(others))]


def _rows(name: str) -> Iterator[dict[str, Any]]:
    with FileSource(name, text_column="action").rows() as rows:
        yield from (row.fields for row in rows)


def _as_result(fields: dict[str, Any], thresholds: dict[str, float], has_labels: bool) -> Result:
    """From JSON, or from a table, where each score has a column and an empty cell is ""."""
    filled = {name: value for name, value in fields.items() if value not in ("", None)}
    in_columns = {label: filled[label] for label in (*LABELS, *thresholds) if label in filled}
    kept = {name: filled[name] for name in _COLUMNS if name in filled}
    if "created_at" in kept:  # in a table it can be the user's own column, in any spelling
        kept["created_at"] = as_time(kept["created_at"])
    if has_labels and (labels := filled.get("labels")):
        kept["labels"] = from_json(labels) if isinstance(labels, str) else labels
    return Result.model_validate({**kept, "scores": filled.get("scores", in_columns)})


def _likely_labels(scores: dict[str, float], thresholds: dict[str, float]) -> list[str]:
    """The run may have had lower thresholds, so a post under all of these has its top label."""
    return flagging(scores, thresholds) or sorted(scores, key=scores.__getitem__, reverse=True)[:1]
