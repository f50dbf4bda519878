"""`unbarb report`."""

import logging
from itertools import compress
from pathlib import Path

from unbarb.cli.options import ReportOptions
from unbarb.labelled.decisions import is_review_queue
from unbarb.labelled.reading import read_labelled
from unbarb.pipeline.own_files import holds_results
from unbarb.pipeline.provenance import Provenance
from unbarb.reports.pages import write_report
from unbarb.reports.results import summarize_results
from unbarb.sinks.paths import check_writable
from unbarb_classifier.evaluation.summary import Summary
from unbarb_classifier.models.model import load_model
from unbarb_extractor.stage import expand

logger = logging.getLogger(__name__)


def report(inputs: list[str], page: Path | None, options: ReportOptions) -> None:
    """Describe a run's results, or else a labelled set."""
    names = expand(inputs)
    has_no_name = inputs[0] == "-" or "://" in inputs[0]
    page = page or Path(
        "report.html" if has_no_name else f"{Path(names[0]).name.split('.')[0]}.html"
    )
    check_writable(page, names)
    is_file = names[0] != "-" and not is_review_queue(names[0])
    if is_file and not options.label and holds_results(names[0]):
        summary, thresholds, provenance = summarize_results(names, lambda: _thresholds(options))
    else:
        data, thresholds = read_labelled(names, options), {}
        summary = Summary(data.labels)
        provenance = [Provenance(seed=options.seed)]
        weights = (data.weights / data.weights.mean()).tolist()
        for post, positive, weight in zip(data.posts, data.positive.tolist(), weights, strict=True):
            summary.add(post, tuple(compress(data.labels, positive)), weight)
    write_report(page, names, summary, thresholds, provenance)
    logger.info("saved %s", page)


def _thresholds(options: ReportOptions) -> dict[str, float]:
    """A plugin tells its thresholds only once it is built."""
    model = load_model(options.model, options.model_options)
    return model.thresholds_under(options.load_policy().thresholds)
