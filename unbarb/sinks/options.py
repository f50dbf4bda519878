"""The sinks' options."""

from pathlib import Path

from pydantic import Field

from unbarb_shared.options import Options, Pairs, Words, option, switch
from unbarb_shared.transports.options import KafkaOptions


class JsonOptions(Options):
    """For any command that prints."""

    panel = "Output"

    json_output: bool = switch("Print JSON, even on a terminal.", "--json")


class StdoutOptions(JsonOptions):
    """How results are printed."""

    pretty: bool = switch("Print the readable view, even to a pipe.")


class WebhookOptions(Options):
    """Results as signed messages to your own site."""

    panel = "Webhook"

    webhook: str | None = option(
        None, "URL", "Post results here, signed with UNBARB_WEBHOOK_SECRET.", repr=False
    )
    webhook_secret: Words = Field(default=[], repr=False)  # no flag: others can read a command line
    webhook_batch: int = option(100, "N", "The most results in one message.", gt=0)
    webhook_backlog: Path | None = option(None, "FILE", "Where results wait for the receiver.")


class SinkOptions(StdoutOptions, WebhookOptions, KafkaOptions):
    """Where results go. With no file and no sink, that is standard output."""

    output: Path | None = option(
        None, "FILE", "Write to a .jsonl, .csv or .parquet file.", "--output -o"
    )
    sink: Words = option(
        [], "NAME", "file:PATH, stdout, topic:HOST:PORT or module:Class; repeatable."
    )
    sink_options: Pairs = option(
        {}, "KEY=VALUE", "For each sink that takes KEY.", "--sink-option", repr=False
    )
    sink_text: bool = switch("Keep the original text and meta in the topic, webhook and plugins.")
    review: str | None = option(
        None, "DB", "Queue posts for moderators: a SQLite file, or a PostgreSQL URL.", repr=False
    )
    review_days: float = option(90, "DAYS", "How long the queue keeps a post; 90 by default.", gt=0)

    def files(self) -> list[Path]:
        """The files that the results go to."""
        named = [Path(spec[5:]) for spec in dict.fromkeys(self.sink) if spec.startswith("file:")]
        return [path for path in (self.output, *named) if path and str(path) != "-"]
