"""`unbarb train` and `unbarb evaluate`."""

import logging
from pathlib import Path
from typing import Any

from unbarb.labelled import read_labelled
from unbarb.labelled.columns import Cells, find_identities
from unbarb.outputs import check_writable
from unbarb.outputs.figures import show_evaluation
from unbarb_classifier.dataset import Dataset
from unbarb_classifier.evaluation.bias import bias, groups_named
from unbarb_classifier.evaluation.scored import Scored, shared_labels
from unbarb_classifier.models.model import load_model
from unbarb_shared.policy import Policy
from unbarb_shared.settings import Settings

logger = logging.getLogger(__name__)


def train(kind: str, inputs: list[str], folder: Path, settings: Settings) -> None:
    """Train, and show how the model does on the rows held out."""
    from unbarb_classifier.training import kinds

    kinds.check_request(kind, inputs, folder, settings)
    scored = kinds.train(kind, read_labelled(inputs, settings), folder, settings)
    if unseen := [label for label in Policy().withhold if label not in scored.model.labels]:
        logger.warning(
            "this model cannot withhold %s: an ensemble with default can", " or ".join(unseen)
        )
    logger.info("saved: use it with --model %s. On the validation posts:", folder)
    show_evaluation(_compare({str(folder): scored}, scored.data, settings, None), settings)


def evaluate(inputs: list[str], names: list[str], settings: Settings) -> None:
    """Score the data with each model, and compare them."""
    if settings.html:
        check_writable(settings.html, inputs)
    thresholds = settings.load_policy().thresholds
    models = {name: load_model(name, settings.model_options) for name in names or [settings.model]}
    data = read_labelled(inputs, settings)
    for model in models.values():
        shared_labels(model, data)  # refuse before any model is timed
    groups = find_identities(Cells(data.posts), settings.identity_column)
    scored = {name: Scored(model, data, thresholds) for name, model in models.items()}
    evaluation = _compare(scored, data, settings, groups or groups_named(data.texts))
    if settings.html:
        from unbarb.outputs.pages import write_evaluation

        write_evaluation(settings.html, inputs, evaluation, scored)
    show_evaluation(evaluation, settings)


def _compare(
    scored: dict[str, Scored], data: Dataset, settings: Settings, groups: list[set[str]] | None
) -> dict[str, Any]:
    """The JSON form. Means are over the labels that all models have, so that they compare."""
    common = [n for n in data.labels if all(n in model.labels for model in scored.values())]
    models = []
    for name, model in scored.items():
        averaged = common or model.labels
        models.append(
            {
                "model": name,
                "posts_a_second": model.posts_a_second,
                "thresholds": model.thresholds,
                "averaged": averaged,
                "metrics": model.metrics(averaged, settings.bootstrap, settings.seed),
                "bias_label": averaged[0],
                "bias": bias(model, groups, averaged[0]) if groups else {},
            }
        )
    positives = dict(zip(data.labels, data.positive.sum(axis=0).tolist(), strict=True))
    return {"format": 1, "posts": len(data), "positives": positives, "models": models}
