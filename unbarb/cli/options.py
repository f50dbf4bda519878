"""Each command's options: those of the components that it runs."""

from pathlib import Path

from unbarb.labelled.options import LabelledOptions
from unbarb.pipeline.options import JobOptions, PipelineOptions, ServiceOptions
from unbarb.sinks.options import JsonOptions, SinkOptions, StdoutOptions
from unbarb_classifier.evaluation.options import GoalOptions, IntervalOptions
from unbarb_classifier.models.options import ModelOptions
from unbarb_classifier.training.options import TrainingOptions
from unbarb_extractor.options import FilterOptions
from unbarb_shared.options import Options, Words, option, switch
from unbarb_shared.transports.options import KafkaOptions, MessageOptions, RelayOptions
from unbarb_shared.worker.options import WorkerOptions


class CheckOptions(JsonOptions, PipelineOptions):
    """`unbarb check`."""

    explain: bool = switch("Show which words drove each label, and a transformer's attention.")
    community: str | None = option(None, "NAME", "Apply this community's part of the policy.")


class RunOptions(SinkOptions, PipelineOptions, JobOptions, WorkerOptions):
    """`unbarb run`, which reaches Kafka only through `--sink topic`."""

    without_flag = frozenset({"kafka"})


class ExtractOptions(JobOptions, ServiceOptions, WorkerOptions):
    """`unbarb extract`."""

    without_flag = frozenset({"scores_only"})


class ClassifyOptions(ModelOptions, ServiceOptions, RelayOptions, MessageOptions, WorkerOptions):
    """`unbarb classify`."""


class NeutralizeOptions(SinkOptions, PipelineOptions, ServiceOptions, RelayOptions, WorkerOptions):
    """`unbarb neutralize`."""


class DeliverOptions(SinkOptions, ServiceOptions, WorkerOptions):
    """`unbarb deliver`."""

    without_flag = frozenset({"review", "review_days", "webhook_backlog"})

    group: str | None = option(
        None, "NAME", "Each group gets every result; its replicas share them.", pattern=r"^[\w.-]+$"
    )


class UpOptions(Options):
    """`unbarb up`. The services read their own options from variables and the file."""

    kafka_port: int = option(9092, "PORT", "For the broker; 9092 by default.", gt=0, le=65535)
    port: int = option(8080, "PORT", "For the server; 8080 by default.", gt=0, le=65535)
    kafka_folder: Path | None = option(None, "FOLDER", "Where the broker keeps its topics.")


class TopicOptions(KafkaOptions):
    """`unbarb dead` and `unbarb redrive`, which create no topic."""

    without_flag = frozenset({"partitions"})


class LagOptions(TopicOptions, JsonOptions):
    """`unbarb lag`."""


class TailOptions(TopicOptions, StdoutOptions):
    """`unbarb tail`."""


class TrainOptions(TrainingOptions, JsonOptions, LabelledOptions, IntervalOptions):
    """`unbarb train`."""

    without_flag = LabelledOptions.without_flag


class EvaluateOptions(JsonOptions, IntervalOptions, PipelineOptions, LabelledOptions):
    """`unbarb evaluate`, whose own `--model` can be repeated."""

    panel = "Evaluation"
    without_flag = LabelledOptions.without_flag | {"model", "mode"}

    html: Path | None = option(None, "FILE", "Also write a page with plots and the worst mistakes.")
    identity_column: Words = option([], "NAME", "Whom each post is about; repeatable.")


class CalibrateOptions(GoalOptions, PipelineOptions, LabelledOptions):
    """`unbarb calibrate`."""

    without_flag = LabelledOptions.without_flag


class ReportOptions(PipelineOptions, LabelledOptions):
    """`unbarb report`."""

    without_flag = LabelledOptions.without_flag.union(FilterOptions.model_fields)
