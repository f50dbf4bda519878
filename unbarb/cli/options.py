"""Each option, declared once, in the groups that commands share.

An option that is not given is None, so that the environment or a file can fill it in.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer


class Option(NamedTuple):
    """`setting` is the field of `Settings` that it fills."""

    setting: str
    kind: Any
    metavar: str | None
    help: str
    flags: str = ""


Group = tuple[str, list[Option]]

_PAIRS = (list[str], "KEY=VALUE")
_FLAG = (bool, None)
_JSON = Option("json_output", *_FLAG, "Print JSON, even on a terminal.", "--json")

JSON: Group = ("Output", [_JSON])
OUTPUT: Group = ("Output", [
    Option("output", Path, "FILE", "Write to a .jsonl, .csv or .parquet file.", "--output -o"),
    _JSON,
    Option("pretty", *_FLAG, "Print the readable view, even to a pipe."),
])  # fmt: skip
SCORES_ONLY: Group = ("Output", [
    Option("scores_only", *_FLAG, "Score and flag, and rewrite nothing."),
])  # fmt: skip
MODEL: Group = ("Model", [
    Option("model", str, "NAME", "default, hf:NAME, a folder, or module:Class."),
    Option("model_options", *_PAIRS, "Such as gate=false.", "--model-option"),
])  # fmt: skip
POLICY: Group = ("Policy", [
    Option("policy", Path, "FILE", "Thresholds, allowed words and rules, in TOML."),
    Option("mode", str, "MODE", "substitute (the default), mask or remove."),
])  # fmt: skip
INPUT: Group = ("Input", [
    Option("text_column", str, "NAME", "The column that holds the posts."),
    Option("id_column", str, "NAME", "The column that holds the ids."),
    Option("format", str, "NAME", "jsonl, json, csv, tsv, parquet or text."),
    Option("encoding", str, "NAME", "Such as cp1251; detected otherwise."),
    Option("source", str, "NAME", "The source to name in each result."),
    Option("source_options", *_PAIRS, "For a live source or a plugin.", "--source-option"),
    Option("budget", int, "N", "The most posts to read from X, which bills each."),
    Option("pace", float, "TIMES", "Replay at this multiple of the recording's pace."),
])  # fmt: skip
FILTERS: Group = ("Filters", [
    Option("community", list[str], "NAME", "Only this subreddit or community; repeatable."),
    Option("keyword", list[str], "WORD", "Only posts that hold this word; repeatable."),
    Option("since", str, "DATE", "From this date or time (ISO 8601; UTC by default)."),
    Option("until", str, "DATE", "Before this date or time."),
    Option("sample", float, "SHARE", "A random share of the posts, such as 0.01."),
    Option("seed", int, "N", "Which sample to draw."),
])  # fmt: skip
RESUMING: Group = ("Resuming", [
    Option("resume", *_FLAG, "Go on where the last run stopped.", "--resume/--no-resume"),
    Option("state", Path, "FILE", "Where to keep the position."),
    Option("record", Path, "FILE", "Also save the posts, to replay them later."),
])  # fmt: skip
WORKER: Group = ("Worker", [
    Option("batch_size", int, "N", "The most posts in a batch."),
    Option("batch_wait", float, "SECONDS", "How long to wait to fill one."),
    Option("max_dead_share", float, "SHARE", "Stop when more of the recent posts fail."),
    Option("quiet", *_FLAG, "Show no progress and no summary.", "--quiet -q"),
])  # fmt: skip
KAFKA: Group = ("Kafka", [
    Option("kafka", str, "HOST:PORT", "The cluster's address."),
    Option("kafka_options", *_PAIRS, "Any librdkafka setting.", "--kafka-option"),
    Option("topic_prefix", str, "NAME", "Instead of 'posts'."),
    Option("connect_timeout", float, "SECONDS", "How long to wait for the cluster at the start."),
])  # fmt: skip
SERVICE: Group = ("Kafka", [
    Option("partitions", int, "N", "For the topics that have to be created."),
    Option("metrics", str, "[HOST:]PORT", "Serve /metrics, /healthz and /readyz."),
])  # fmt: skip
SINK: Group = ("Kafka", [
    Option("sink_text", *_FLAG, "Keep the original text and meta in the sink."),
])  # fmt: skip
HTTP: Group = ("HTTP", [
    Option("host", str, "ADDRESS", "127.0.0.1 by default; any other needs UNBARB_API_KEYS."),
    Option("port", int, "PORT", "8080 by default."),
    Option("no_auth", *_FLAG, "Listen on any address with no keys."),
    Option("public_url", str, "URL", "The address that clients use, if behind a proxy."),
    Option("suggestions", Path, "FILE", "Keep suggestscore feedback here, as training data."),
])  # fmt: skip
_CONFIG: Group = ("Options", [Option("config", Path, "FILE", "A TOML file of options.")])


def with_options(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Show typer a command's `**options` as the options of these groups."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = inspect.signature(command).parameters.values()
        shared = [_parameter(o, panel) for panel, options in (*groups, _CONFIG) for o in options]
        command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        return command

    return decorate


def _parameter(option: Option, panel: str) -> inspect.Parameter:
    flags = option.flags.split() or ["--" + option.setting.replace("_", "-")]
    declared = typer.Option(
        *flags, help=option.help, metavar=option.metavar, rich_help_panel=panel, show_default=False
    )
    annotation = Annotated[option.kind | None, declared]  # type: ignore[name-defined]
    return inspect.Parameter(
        option.setting, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
