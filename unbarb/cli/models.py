"""`unbarb train` and `unbarb evaluate`."""

import logging
from pathlib import Path
from typing import Any

from unbarb import __version__
from unbarb.cli.options import EvaluateOptions, TrainOptions
from unbarb.labelled.columns import Cells, find_identities
from unbarb.labelled.reading import read_labelled, read_texts
from unbarb.reports.change import change_as_json, change_tables
from unbarb.reports.figures import show_evaluation
from unbarb.sinks.paths import check_writable
from unbarb.sinks.terminal import printable
from unbarb_classifier.dataset import Dataset
from unbarb_classifier.evaluation.bias import bias, groups_named
from unbarb_classifier.evaluation.options import IntervalOptions
from unbarb_classifier.evaluation.scored import Scored, shared_labels
from unbarb_classifier.evaluation.used_posts import warn_if_used
from unbarb_classifier.models.model import load_model
from unbarb_shared.errors import InputError
from unbarb_shared.policy import Policy

logger = logging.getLogger(__name__)


def train(kind: str, inputs: list[str], folder: Path, options: TrainOptions) -> None:
    """Train, and show how the model does on the rows held out."""
    from unbarb_classifier.training import run

    run.check_request(kind, [*inputs, *options.unlabelled], folder, options)
    data = read_labelled(inputs, options)
    unlabelled = read_texts(options.unlabelled, options) if options.unlabelled else []
    scored, change, is_saved = run.train(kind, data, folder, options, unlabelled)
    if unseen := [label for label in Policy().withhold if label not in scored.model.labels]:
        logger.warning(
            "this model cannot withhold %s: an ensemble with default can", " or ".join(unseen)
        )
    evaluation = _compare({str(folder): scored}, scored.data, options, None)
    evaluation |= {"change": change_as_json(change), "saved": is_saved} if change else {}
    more = change_tables(change) if change else []
    show_evaluation(evaluation, as_json=options.json_output, more=more)
    if change and change.faults:
        worse = f"the new model is worse: {'; '.join(change.faults)}"
        if not is_saved:
            raise InputError(f"{worse}. Nothing was saved: add posts, or give --save-worse")
        logger.warning("%s", printable(worse))
    logger.info("saved: use it with --model %s", folder)


def evaluate(inputs: list[str], names: list[str], options: EvaluateOptions) -> None:
    """Score the data with each model, and compare them."""
    if options.html:
        check_writable(options.html, inputs)
    thresholds = options.load_policy().thresholds
    models = {name: load_model(name, options.model_options) for name in names or [options.model]}
    data = read_labelled(inputs, options)
    for name, model in models.items():
        shared_labels(model, data)  # refuse before any model is timed
        warn_if_used(name, data)
    groups = find_identities(Cells(data.posts), options.identity_column)
    scored = {name: Scored(model, data, thresholds) for name, model in models.items()}
    evaluation = _compare(scored, data, options, groups or groups_named(data.texts))
    if options.html:
        from unbarb.reports.pages import write_evaluation

        write_evaluation(options.html, inputs, evaluation, scored)
    show_evaluation(evaluation, as_json=options.json_output)


def _compare(
    scored: dict[str, Scored],
    data: Dataset,
    options: IntervalOptions,
    groups: list[set[str]] | None,
) -> dict[str, Any]:
    """The JSON form. Means are over the labels that all models have, so that they compare."""
    common = [n for n in data.labels if all(n in model.labels for model in scored.values())]
    models = []
    for name, model in scored.items():
        averaged = common or model.labels
        models.append(
            {
                "model": name,
                "version": model.model.version,
                "posts_a_second": model.posts_a_second,
                "thresholds": model.thresholds,
                "averaged": averaged,
                "metrics": model.metrics(averaged, options.bootstrap, options.seed),
                "bias_label": averaged[0],
                "bias": bias(model, groups, averaged[0]) if groups else {},
            }
        )
    positives = dict(zip(data.labels, data.positive.sum(axis=0).tolist(), strict=True))
    return {
        "format": 1,
        "unbarb": __version__,
        "seed": options.seed,
        "posts": len(data),
        "positives": positives,
        "models": models,
    }
