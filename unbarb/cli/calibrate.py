"""`unbarb calibrate`."""

import logging
import sys
from pathlib import Path

import tomlkit
from tomlkit.items import InlineTable

from unbarb.cli.options import CalibrateOptions
from unbarb.labelled.reading import read_labelled
from unbarb.sinks.paths import check_writable
from unbarb.sinks.terminal import printable
from unbarb_classifier.evaluation.scored import Scored
from unbarb_classifier.evaluation.thresholds import (
    Goal,
    Unreachable,
    cross_validated,
    threshold_for,
)
from unbarb_classifier.evaluation.used_posts import warn_if_used
from unbarb_classifier.models.model import load_model
from unbarb_shared.errors import ConfigError, InputError
from unbarb_shared.toml_file import TomlFile

logger = logging.getLogger(__name__)

_FIGURES = "precision {precision:.2f}, recall {recall:.2f}, agreement {accuracy:.1%}"


def calibrate(inputs: list[str], file: Path | None, options: CalibrateOptions) -> None:
    """Write `--policy`, or a new policy, with the thresholds that meet the goal."""
    goal = _goal(options)
    if file:
        check_writable(file, inputs)
        if file.exists() and not (options.policy and file.samefile(options.policy)):
            raise ConfigError(f"{file} exists: to update its thresholds, add --policy {file}")
    model = load_model(options.model, options.model_options)
    scored = Scored(model, read_labelled(inputs, options), options.load_policy().thresholds)
    warn_if_used(options.model, scored.data)
    document = tomlkit.parse(TomlFile(options.policy).text if options.policy else "version = 1\n")
    table = document.setdefault("thresholds", tomlkit.table())
    unreached = []
    for label in scored.labels:
        try:
            threshold, note = _choose(scored, label, goal, options.seed)
        except Unreachable as why:
            unreached.append(printable(f"{label} stays at {scored.thresholds[label]}: {why}"))
            continue
        logger.info("%s = %s: %s", printable(label), threshold, note)
        table[label] = threshold
        if not isinstance(table, InlineTable):
            table[label].comment(note)
    if len(unreached) == len(scored.labels):
        raise InputError(f"these posts support no threshold; {'; '.join(unreached)}")
    for line in unreached:
        logger.warning("%s", line)
    if file:
        file.write_text(tomlkit.dumps(document), encoding="utf-8")
        logger.info("saved: use it with --policy %s", file)
    else:
        sys.stdout.buffer.write(tomlkit.dumps(document).encode())


def _goal(options: CalibrateOptions) -> Goal:
    if options.precision and options.recall:
        raise ConfigError("give --precision or --recall, not both")
    if options.precision:
        return Goal("precision", options.precision)
    if options.recall:
        return Goal("recall", options.recall)
    return Goal("agreement" if options.perspective else "f1")


def _choose(scored: Scored, label: str, goal: Goal, seed: int) -> tuple[float, str]:
    """The threshold, and a note of how its choice does on posts that had no part in it."""
    current, threshold = scored.thresholds[label], threshold_for(scored, label, goal)
    before = after = scored.ranking(label).metrics(current)
    if threshold != current:
        after = cross_validated(scored, label, goal, seed)
    figure = "accuracy" if goal.figure == "agreement" else goal.figure
    if not goal.wanted and after[figure] < before[figure]:
        threshold, after = current, before
    elif after[figure] < goal.wanted:
        logger.warning(
            "%s may fall short: its %s is %.2f on held-out posts",
            printable(label),
            figure,
            after[figure],
        )
    note = f"{_FIGURES.format(**after)}; "
    if threshold == current:
        return threshold, f"{note}these posts support no change"
    return threshold, f"{note}at {current}, {_FIGURES.format(**before)}"
