"""The options of the pipeline, of a job over inputs, and of a Kafka service."""

from pathlib import Path

from pydantic import field_validator

from unbarb_classifier.models.options import ModelOptions
from unbarb_extractor.options import InputOptions
from unbarb_shared.options import option, switch
from unbarb_shared.policy import PolicyOptions
from unbarb_shared.transports.options import KafkaOptions


class PipelineOptions(ModelOptions, PolicyOptions):
    """All that decides a verdict."""


class JobOptions(InputOptions, KafkaOptions):
    """A run over inputs, which another can resume."""

    panel = "Job"

    scores_only: bool = switch("Score and flag, and rewrite nothing.")
    resume: bool | None = option(
        None, None, "Go on where the last run stopped.", "--resume/--no-resume"
    )
    state: Path | None = option(None, "FILE", "Where to keep the position.")
    record: Path | None = option(None, "FILE", "Also save the posts, to replay them later.")


class ServiceOptions(KafkaOptions):
    """A stage that runs on Kafka."""

    metrics: str | None = option(
        None,
        "[HOST:]PORT",
        "Serve /metrics, /healthz and /readyz.",
        pattern=r"^(.*:)?\d{1,5}$",
        coerce_numbers_to_str=True,
    )

    @field_validator("metrics")
    @classmethod
    def _check_port(cls, address: str | None) -> str | None:
        if address and int(address.rpartition(":")[2]) > 65535:
            raise ValueError("a port is at most 65535")
        return address
