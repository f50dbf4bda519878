"""The commands that run a worker: each names its inbox, its stage and its outbox.

Only the commands that score import the pipeline, so the others start without a model's runtime.
"""

import io
import logging
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unbarb.cli.options import (
    ClassifyOptions,
    DeliverOptions,
    ExtractOptions,
    NeutralizeOptions,
    RunOptions,
)
from unbarb.cli.running import work
from unbarb.pipeline.job import Job, sparing
from unbarb.pipeline.options import ServiceOptions
from unbarb.sinks.group import Sinks, open_service_sinks, open_sinks
from unbarb.sinks.options import SinkOptions
from unbarb.sinks.stdout import JsonLinesStdout
from unbarb_shared import wire
from unbarb_shared.errors import ConfigError
from unbarb_shared.policy import Policy
from unbarb_shared.records import Post, Result, ScoredPost
from unbarb_shared.transports.local import IteratorInbox
from unbarb_shared.transports.options import RelayOptions
from unbarb_shared.transports.pipe import read_records
from unbarb_shared.worker.failures import Stage
from unbarb_shared.worker.loop import Delivery, Worker

if TYPE_CHECKING:
    from unbarb.pipeline.service import Service

logger = logging.getLogger(__name__)

_SCREEN = "screen"
"""A look at a live source has its own position, or a stopped run would miss what it showed."""


def run(inputs: list[str], options: RunOptions) -> None:
    """All three stages in one process."""
    from unbarb.pipeline.assembly import Pipeline

    has_sinks = options.output or options.sink or options.review or options.webhook
    is_a_look = not has_sinks and (options.pretty or sys.stdout.isatty())
    job = Job(inputs, options, options.output, _SCREEN if is_a_look else "")
    sinks = open_sinks(options, [*job.names, str(options.policy)])
    pipeline = Pipeline.from_options(options, rewrite=not options.scores_only)
    job.judge_by(pipeline.provenance, sinks)
    worker = Worker(job.inbox(sinks), pipeline.both_stages, sinks, options)
    _join(worker, sinks, options, lambda: job.save(sinks))
    _expect_communities(worker, pipeline.policy)
    if work(worker, progress=job.progress, prints_results=sinks.prints):
        job.finish(sinks)


def extract(inputs: list[str], options: ExtractOptions) -> None:
    """The first stage."""
    is_a_look = not options.kafka and sys.stdout.isatty()
    job = Job(inputs, options, destination=_SCREEN if is_a_look else "")
    if options.kafka:
        service = _service("extract", options)
        outbox = service.outbox("raw")
        job.keep_position_at(service.bookmark)
        worker = Worker(job.inbox(), list, outbox, options)
        if work(worker, service, progress=job.progress, endless=job.is_live):
            job.finish()
    else:
        _stay_quiet()
        work(Worker(job.inbox(), list, JsonLinesStdout(job.names), options))


def classify(options: ClassifyOptions) -> None:
    """The second stage."""
    from unbarb.pipeline.assembly import Pipeline

    stage = Pipeline(options.model, Policy(), options.model_options).classify
    if options.kafka:
        service = _service("classify", options)
        relay = service.relay(service.posts(options), options, to="scored")
        work(Worker(relay, stage, relay, options), service)
    else:
        _stay_quiet()
        work(Worker(_piped(Post, "unbarb extract FILE"), stage, JsonLinesStdout(["-"]), options))


def neutralize(options: NeutralizeOptions) -> None:
    """The third stage."""
    from unbarb.pipeline.assembly import Pipeline

    pipeline = Pipeline.from_options(options)
    stage = pipeline.neutralize
    if options.kafka:
        _neutralize_on_kafka(stage, pipeline.policy, options)
        return
    sinks = open_sinks(options, ["-", str(options.policy)])
    sinks.record_provenance(pipeline.provenance.model_dump_json())
    try:
        inbox = _piped(ScoredPost, "unbarb classify", options.files())
        worker = Worker(inbox, stage, sinks, options)
        _join(worker, sinks, options)
        _expect_communities(worker, pipeline.policy)
        work(worker, prints_results=sinks.prints)
    finally:
        sinks.finish()


def _neutralize_on_kafka(
    stage: Stage[ScoredPost, Result], policy: Policy, options: NeutralizeOptions
) -> None:
    service = _service("neutralize", options)
    others = [spec for spec in options.sink if spec not in ("topic", f"topic:{options.kafka}")]
    besides = options.model_copy(update={"sink": others})
    also = open_service_sinks(besides, [str(options.policy)], on_kafka=True)
    reader = service.records("scored", ScoredPost)
    relay = service.relay(reader, options, to="moderated", with_text=options.sink_text, sinks=also)
    worker = Worker(relay, stage, relay, options)
    _expect_communities(worker, policy)
    if also:
        also.work_for(worker)
    if also and also.review:
        from unbarb.pipeline import notices

        worker.stage = notices.passing_decisions(stage)
        worker.chores.append(notices.announcer(service.cluster, also.review.database))
    work(worker, service)


def deliver(options: DeliverOptions) -> None:
    """Copy results from the sink topic to other sinks, and commit each batch once they have it."""
    if {"topic", f"topic:{options.kafka}"}.intersection(options.sink):
        raise ConfigError("deliver reads the sink topic, so it cannot also write to it")
    service = _service(f"deliver.{options.group}" if options.group else "deliver", options)
    # A shared file of options may name the queue, which is for `neutralize` to fill.
    sinks = open_sinks(options.model_copy(update={"review": None}), [], on_kafka=True)
    sinks.append_to_files()
    relay = service.relay(service.records("moderated", Result), RelayOptions(), sinks=sinks)
    worker = Worker(relay, list, relay, options)
    sinks.work_for(worker)
    work(worker, service, prints_results=sinks.prints)


def _join(
    worker: Worker[Any, Any],
    sinks: Sinks,
    options: SinkOptions,
    on_decisions: Callable[[], None] = lambda: None,
) -> None:
    """Let the sinks wait on the worker, and give them moderators' decisions between batches."""
    sinks.work_for(worker)
    if sinks.review:
        from unbarb.sinks.decisions import DecisionCarrier

        worker.chores.append(DecisionCarrier(sinks, options, on_decisions).carry)


def _expect_communities(worker: Worker[Any, Any], policy: Policy) -> None:
    """A column that was not found would otherwise turn off each community's rules in silence."""
    if not policy.community:
        return
    has_looked = False

    def look(delivery: Delivery) -> None:
        nonlocal has_looked
        posts = [] if has_looked else [r for r in delivery.records if r.text]
        has_looked |= bool(posts)
        if posts and not any(post.community for post in posts):
            logger.warning(
                "the policy has rules for communities, but the first posts name no community: "
                "say which column holds it with --community-column"
            )

    worker.observers.append(look)


def _stay_quiet() -> None:
    """Only the last stage of a pipe shows progress and a summary."""
    logging.disable(logging.INFO)


def _service(stage: str, options: ServiceOptions) -> "Service":
    from unbarb.pipeline.service import Service

    return Service(stage, options)


def _piped(
    kind: type[wire.P], earlier_stage: str, outputs: Sequence[Path] = ()
) -> IteratorInbox[wire.P]:
    if sys.stdin.isatty():
        raise ConfigError(f"this stage reads a pipe: put '{earlier_stage} |' before it")
    # Not sys.stdin: a thread blocked on that would hang the interpreter's exit.
    records = read_records(kind, io.BufferedReader(io.FileIO(0, closefd=False)))
    return IteratorInbox(sparing(outputs, records))
