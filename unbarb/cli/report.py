"""`unbarb report`."""

import logging
from itertools import compress, islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from unbarb.labelled import read_labelled
from unbarb.moderator import Moderator
from unbarb.outputs import check_writable
from unbarb.outputs.pages import write_report
from unbarb_classifier.evaluation.summary import Summary
from unbarb_extractor.files import FileSource
from unbarb_extractor.files.posts import as_time
from unbarb_extractor.stage import expand
from unbarb_shared.errors import InputError
from unbarb_shared.labels import LABELS
from unbarb_shared.records import Action, Result
from unbarb_shared.settings import Settings

logger = logging.getLogger(__name__)

_RESULT_COLUMNS = ("source", "id", "op", "text", "action", "flagged", "created_at", "community")


def report(inputs: list[str], page: Path | None, settings: Settings) -> None:
    """Results are counted as they are read, so a run of any size fits in memory."""
    names = expand(inputs)
    page = page or Path(
        "report.html" if inputs[0] == "-" else f"{Path(names[0]).name.split('.')[0]}.html"
    )
    check_writable(page, names)
    if names[0] != "-" and not settings.label and _holds_results(names[0]):
        thresholds = Moderator.from_settings(settings).thresholds
        summary = _summarize_results(names, thresholds)
    else:
        data, thresholds = read_labelled(names, settings), {}
        summary = Summary(data.labels)
        for post, positive in zip(data.posts, data.positive.tolist(), strict=True):
            summary.add(post, tuple(compress(data.labels, positive)))
    write_report(page, names, summary, thresholds)
    logger.info("saved %s", page)


def _holds_results(name: str) -> bool:
    try:
        with FileSource(name, text_column="action").rows() as rows:
            return any({"schema_version", "flagged"} <= r.fields.keys() for r in islice(rows, 5))
    except InputError:
        return False


def _summarize_results(names: list[str], thresholds: dict[str, float]) -> Summary:
    summary, unreadable = Summary(), 0
    for name in names:
        with FileSource(name, text_column="action").rows() as rows:
            for row in rows:
                try:
                    result = _as_result(row.fields, thresholds)
                except ValidationError:
                    unreadable += 1
                    continue
                summary.actions[result.action] += 1
                if result.action not in (Action.SKIPPED, Action.ERROR):
                    summary.add(result, _labels(result, thresholds, summary))
    if unreadable:
        logger.warning("left out %s rows that are not results", f"{unreadable:,}")
    if not summary.posts:
        raise InputError("none of the results has scores")
    return summary


def _as_result(fields: dict[str, Any], thresholds: dict[str, float]) -> Result:
    """From JSON, or from a table, where each score has a column and an empty cell is ""."""
    filled = {name: value for name, value in fields.items() if value not in ("", None)}
    in_columns = {label: filled[label] for label in (*LABELS, *thresholds) if label in filled}
    kept = {name: filled[name] for name in _RESULT_COLUMNS if name in filled}
    if "created_at" in kept:  # in a table it can be the user's own column, in any spelling
        kept["created_at"] = as_time(kept["created_at"])
    return Result.model_validate({**kept, "scores": filled.get("scores", in_columns)})


def _labels(result: Result, thresholds: dict[str, float], summary: Summary) -> tuple[str, ...]:
    """The run's own verdict decides; a flagged post under every threshold has its top label."""
    scores = {label: score for label, score in (result.scores or {}).items() if score is not None}
    summary.labels |= dict.fromkeys(scores)
    if not result.flagged or not scores:
        return ()
    over = [label for label, score in scores.items() if score >= thresholds.get(label, 0.5)]
    return tuple(over or [max(scores, key=scores.__getitem__)])
