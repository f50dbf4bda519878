"""An evaluation's figures as tables, which the terminal and the page both show."""

import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json
from rich import box
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from unbarb.sinks.terminal import plain_console, printable
from unbarb_classifier.evaluation.scored import MEAN

_METRICS = {
    "auc": "ROC AUC",
    "average_precision": "Avg. prec.",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "accuracy": "Accuracy",
    "hamming_loss": "Hamming",
    "log_loss": "Log loss",
}
_BIAS = {"subgroup_auc": "Subgroup AUC", "bpsn_auc": "BPSN AUC", "bnsp_auc": "BNSP AUC"}


class Table(NamedTuple):
    """The first two columns are names, and the rest figures."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str


def show_evaluation(
    evaluation: dict[str, Any], *, as_json: bool, more: Sequence[Table] = ()
) -> None:
    """As JSON if asked for, and otherwise as tables, with `more` after them."""
    if as_json:
        sys.stdout.buffer.write(to_json(evaluation, indent=2, inf_nan_mode="null") + b"\n")
        return
    console = plain_console()
    for title, headings, rows, note in (*tables(evaluation), *more):
        columns = [
            Column(name, justify="right" if i > 1 else "left") for i, name in enumerate(headings)
        ]
        table = RichTable(*columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
        for row in rows:
            table.add_row(*map(Text, map(printable, row)), style="bold" if row[0] == MEAN else "")
        # On a narrow terminal rich would cut figures short, and wrapping is the lesser harm.
        table.width = console.measure(table, options=console.options.update_width(1000)).maximum
        console.print(Text(printable(title), "bold"), table, crop=False)
        console.print(Text(printable(note) + "\n", "dim"))


def tables(evaluation: dict[str, Any]) -> list[Table]:
    """The metrics, and the bias figures where any group has enough posts."""
    return [table for table in (_metrics(evaluation), _bias(evaluation["models"])) if table.rows]


def _metrics(evaluation: dict[str, Any]) -> Table:
    models = evaluation["models"]
    rows = [
        [label, model["model"], *(_cell(name, model["metrics"][label][name]) for name in _METRICS)]
        for label in [*evaluation["positives"], MEAN]
        for model in models
        if label in model["metrics"] and (label != MEAN or len(model["metrics"]) > 2)
    ]
    speeds = "; ".join(f"{model['model']} {model['posts_a_second']:,.0f}" for model in models)
    note = f"± is half of the 95% bootstrap interval. Posts a second: {speeds}."
    if any(len(model["metrics"]) > len(model["averaged"]) + 1 for model in models):
        note += f" The mean is over {', '.join(models[0]['averaged'])}."
    return Table(
        f"{evaluation['posts']:,} posts", ["Label", "Model", *_METRICS.values()], rows, note
    )


def _bias(models: list[dict[str, Any]]) -> Table:
    rows = [
        [group, model["model"], *_bias_cells(model["bias"][group])]
        for group in models[0]["bias"]
        for model in models
    ]
    note = (
        "A low BPSN means that harmless posts about the group score too high; a low BNSP, that "
        "abuse of it scores too low. False flags are its harmless posts that any label flags."
    )
    headings = ["Identity", "Model", "Posts", *_BIAS.values(), "False flags"]
    return Table(f"Bias in {models[0]['bias_label']}", headings, rows, note)


def _cell(metric: str, figure: dict[str, float]) -> str:
    form = ".4f" if metric in ("auc", "hamming_loss") else ".3f"
    value, margin = shown(figure["value"], form), (figure["high"] - figure["low"]) / 2
    if metric not in ("auc", "average_precision", "f1") or math.isnan(margin):
        return value
    return f"{value} ±{format(margin, form).removeprefix('0')}"


def _bias_cells(figures: dict[str, float]) -> list[str]:
    aucs = [shown(figures[name], ".3f") for name in _BIAS]
    return [f"{figures['posts']:,}", *aucs, shown(figures["false_flag_rate"], ".1%")]


def shown(figure: float, form: str) -> str:
    """A dash stands for a figure that the posts cannot give."""
    return "-" if math.isnan(figure) else format(figure, form)
