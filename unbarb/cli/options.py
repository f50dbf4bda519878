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


def _only(settings: str, *groups: Group) -> list[Option]:
    return [o for _, options in groups for o in options if o.setting in settings.split()]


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
    Option("seed", int, "N", "For the sample, and any other chance."),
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
EXPLAIN: Group = ("Output", [
    Option("explain", *_FLAG, "Show which words drove each label, and a transformer's attention."),
])  # fmt: skip
LABELLED: Group = ("Labelled data", [
    Option("label", list[str], "COLUMN[:VALUES][=LABEL]", "A column of labels; repeatable."),
    Option("weight_column", str, "NAME", "Sample weights; 'weight' if there is one, or 'none'."),
    Option("perspective", list[str], "[LABEL=]SCORE", "Label by saved Perspective scores."),
    *_only("text_column id_column format encoding", INPUT),
    *_only("quiet", WORKER),
])  # fmt: skip
TRAINING: Group = ("Training", [
    Option("validation", float, "SHARE", "The rows held out to choose thresholds; 0.1."),
    Option("overwrite", *_FLAG, "Replace the model in the folder."),
])  # fmt: skip
CLASSICAL: Group = ("naive-bayes, logreg, svm, tree, forest, boosting", [
    Option("features", str, "NAME", "tfidf (the default) or counts."),
    Option("keep_case", *_FLAG, "Read the text as written, not normalized."),
    Option("drop_stop_words", *_FLAG, "Leave out the commonest English words."),
    Option("expand_contractions", *_FLAG, "Read \"you're\" as \"you are\"."),
    Option("stem", *_FLAG, "Cut English words to their stems."),
    Option("lemmas", str, "PIPELINE", "Lemmatize with this spaCy pipeline."),
    Option("chains", *_FLAG, "logreg, svm: each label sees the earlier ones."),
])  # fmt: skip
NEURAL: Group = ("lstm, gru, transformer, fast", [
    Option("encoder", str, "NAME", "A Hugging Face encoder; all-MiniLM-L6-v2."),
    Option("vectors", Path, "FILE", "lstm, gru: GloVe or word2vec vectors instead."),
    Option("epochs", int, "N", "Passes over the data."),
    Option("rate", float, "RATE", "The peak learning rate."),
    Option("window", int, "TOKENS", "How much is read at once; 128."),
    Option("device", str, "NAME", "cpu, cuda or mps; a GPU when there is one."),
])  # fmt: skip
ENSEMBLE: Group = ("ensemble", [
    Option("member", list[str], "MODEL", "A model's folder, default or hf:NAME; repeatable."),
    Option("combine", str, "HOW", "mean (the default) or vote."),
])  # fmt: skip
EVALUATION: Group = ("Evaluation", [
    Option("html", Path, "FILE", "Also write a page with plots and the worst mistakes."),
    Option("identity_column", list[str], "NAME", "Whom each post is about; repeatable."),
    Option("bootstrap", int, "N", "Resamples for the intervals; 200."),
    *_only("model_options policy", MODEL, POLICY),
])  # fmt: skip
GOAL: Group = ("Goal: the best F1, unless", [
    Option("precision", float, "SHARE", "Find the most at this precision or better."),
    Option("recall", float, "SHARE", "Flag the least at this recall or better."),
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
