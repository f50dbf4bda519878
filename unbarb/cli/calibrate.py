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
from unbarb_classifier.evaluation.thresholds import Goal, Unreachable, choose_threshold
from unbarb_classifier.models.model import load_model
from unbarb_shared.errors import ConfigError, InputError
from unbarb_shared.toml_file import TomlFile

logger = logging.getLogger(__name__)

_FEW_POSTS = 30


def calibrate(inputs: list[str], file: Path | None, options: CalibrateOptions) -> None:
    """Write `--policy`, or a new policy, with the thresholds that meet the goal."""
    goal, wanted = _goal(options)
    if file:
        check_writable(file, inputs)
        if file.exists() and not (options.policy and file.samefile(options.policy)):
            raise ConfigError(f"{file} exists: to update its thresholds, add --policy {file}")
    model = load_model(options.model, options.model_options)
    scored = Scored(model, read_labelled(inputs, options), options.load_policy().thresholds)
    document = tomlkit.parse(TomlFile(options.policy).text if options.policy else "version = 1\n")
    table = document.setdefault("thresholds", tomlkit.table())
    unreached = []
    for label in scored.labels:
        try:
            threshold = choose_threshold(scored.ranking(label), goal, wanted)
        except Unreachable as why:
            unreached.append(printable(f"{label} stays at {scored.thresholds[label]}: {why}"))
            continue
        note = _describe(scored, label, threshold)
        logger.info("%s = %s: %s", printable(label), threshold, note)
        table[label] = threshold
        if not isinstance(table, InlineTable):
            table[label].comment(note)
    if len(unreached) == len(scored.labels):
        raise InputError(f"no threshold meets the goal; {'; '.join(unreached)}")
    for line in unreached:
        logger.warning("%s", line)
    if file:
        file.write_text(tomlkit.dumps(document), encoding="utf-8")
        logger.info("saved: use it with --policy %s", file)
    else:
        sys.stdout.buffer.write(tomlkit.dumps(document).encode())


def _goal(options: CalibrateOptions) -> tuple[Goal, float]:
    if options.precision and options.recall:
        raise ConfigError("give --precision or --recall, not both")
    if options.precision:
        return "precision", options.precision
    if options.recall:
        return "recall", options.recall
    return "agreement" if options.perspective else "f1", 0.0


def _describe(scored: Scored, label: str, threshold: float) -> str:
    figures, count = scored.ranking(label).metrics(threshold), int(scored.positive[label].sum())
    note = "precision {precision:.2f}, recall {recall:.2f}, agreement {accuracy:.1%}"
    caveat = f", from only {count} such posts" if count < _FEW_POSTS else ""
    return note.format(**figures) + caveat
