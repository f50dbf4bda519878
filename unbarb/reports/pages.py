"""Self-contained HTML pages: no script, and nothing loaded from elsewhere."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from unbarb.pipeline.provenance import Provenance
from unbarb.reports.figures import tables
from unbarb_classifier.evaluation.ranking import Floats, Ranking, ratio
from unbarb_classifier.evaluation.scored import Scored
from unbarb_classifier.evaluation.summary import Summary

Points = list[tuple[float, float]]

_GRID = 300
_CALIBRATION_BINS = 10

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("unbarb", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"number": "{:,.0f}".format, "percent": "{:.1%}".format}


def write_report(
    page: Path,
    inputs: Sequence[str],
    summary: Summary,
    thresholds: Mapping[str, float],
    provenance: Sequence[Provenance],
) -> None:
    """`thresholds` is empty unless labels had to be worked out from scores."""
    _write(page, "report.html", inputs, provenance, summary=summary, thresholds=thresholds)


def write_evaluation(
    page: Path, inputs: Sequence[str], evaluation: dict[str, Any], scored: Mapping[str, Scored]
) -> None:
    """The tables, three plots for each label, and each model's worst mistakes."""
    curves = {
        label: [_curves(m.ranking(label)) if label in m.labels else None for m in scored.values()]
        for label in evaluation["positives"]
        if any(label in model.labels for model in scored.values())
    }
    provenance = [
        Provenance(model=model["version"], thresholds=model["thresholds"], seed=evaluation["seed"])
        for model in evaluation["models"]
    ]
    _write(
        page,
        "evaluation.html",
        inputs,
        provenance,
        tables=tables(evaluation),
        curves=curves,
        scored=scored,
    )


def _write(
    page: Path,
    template: str,
    inputs: Sequence[str],
    provenance: Sequence[Provenance],
    **values: Any,
) -> None:
    # A database's URL may hold a password.
    first = "the review queue" if "://" in inputs[0] else Path(inputs[0]).name
    subject = first + (f" and {len(inputs) - 1} more" if inputs[1:] else "")
    html = _TEMPLATES.get_template(f"reports/templates/{template}").render(
        subject=subject, provenance=provenance, **values
    )
    page.write_text(html, encoding="utf-8", errors="replace")


def _curves(ranking: Ranking) -> dict[str, Points]:
    bins = np.minimum(ranking.scores * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    posts = ranking.positives + ranking.negatives
    scored, labelled, total = (
        np.bincount(bins, w) for w in (ranking.scores * posts, ranking.positives, posts)
    )
    return {
        "roc": [(0.0, 0.0), *_points(ranking.false_flag_rate, ranking.recall)],
        "precision_recall": _points(ranking.recall, ranking.precision),
        "calibration": _points(ratio(scored, total), ratio(labelled, total)),
    }


def _points(x: Floats, y: Floats) -> Points:
    """No more of them than a plot can show."""
    points = (np.column_stack([x, y])[~np.isnan(x + y)] * _GRID).round() / _GRID
    return list(dict.fromkeys(map(tuple, points.tolist())))
