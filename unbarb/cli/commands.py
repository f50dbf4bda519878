"""The commands. Each imports its work only when called, so that `--help` starts at once."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unbarb import __version__
from unbarb.cli import options as o
from unbarb.cli.options import with_options
from unbarb_shared.errors import ConfigError

if TYPE_CHECKING:
    from unbarb_shared.settings import Settings

_INPUT_HELP = "Files, folders, - for standard input, x:QUERY, reddit:SUBREDDIT or bluesky:"
Inputs = Annotated[list[str], typer.Argument(metavar="INPUT...", help=_INPUT_HELP)]
Data = Annotated[list[str], typer.Argument(metavar="DATA...", help="Files of labelled posts.")]
_KINDS = "naive-bayes, logreg, svm, tree, forest, boosting, lstm, gru, transformer, fast, ensemble"

app = typer.Typer(
    help="Score posts for toxicity, and rewrite the flagged ones so that they are safe to show.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _settings(options: dict[str, Any]) -> "Settings":
    from unbarb_shared.settings import Settings

    for name in [name for name in options if name.endswith("_options")]:
        pairs = [pair.partition("=") for pair in options[name] or ()]
        if not all(equals for _, equals, _ in pairs):
            raise ConfigError(f"write --{name[:-1].replace('_', '-')} as KEY=VALUE")
        options[name] = {key.replace("-", "_"): value for key, _, value in pairs}
    settings = Settings.load(**options)
    if settings.quiet:
        logging.disable(logging.INFO)
    return settings


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"unbarb {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
@with_options(o.JSON, o.EXPLAIN, o.MODEL, o.POLICY)
def check(text: Annotated[str, typer.Argument(help="The text to judge.")], **options: Any) -> None:
    """Judge one text: its scores, the action and the rewrite."""
    from unbarb.cli import check

    check.check(text, _settings(options))


@app.command()
@with_options(o.OUTPUT, o.SCORES_ONLY, o.MODEL, o.POLICY, o.INPUT, o.FILTERS, o.RESUMING, o.WORKER)
def run(inputs: Inputs, **options: Any) -> None:
    """Run the whole pipeline in one process."""
    from unbarb.cli import stages

    stages.run(inputs, _settings(options))


@app.command()
@with_options(o.HTTP, o.MODEL, o.POLICY, o.KAFKA, o.INPUT, o.FILTERS)
def serve(
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="[INPUT]...", help="What the live page follows.")
    ] = None,
    **options: Any,
) -> None:
    """Serve Perspective's protocol, the native API and a live page."""
    from unbarb.server import serve

    serve(inputs or [], _settings(options))


@app.command(rich_help_panel="Your own models")
@with_options(o.TRAINING, o.JSON, o.LABELLED, o.CLASSICAL, o.NEURAL, o.ENSEMBLE, o.FILTERS)
def train(
    kind: Annotated[str, typer.Argument(help=_KINDS)],
    data: Data,
    folder: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="For --model.")],
    **options: Any,
) -> None:
    """Train a model on your labelled posts."""
    from unbarb.cli import models

    models.train(kind, data, folder, _settings(options))


@app.command(rich_help_panel="Your own models")
@with_options(o.JSON, o.EVALUATION, o.LABELLED, o.FILTERS)
def evaluate(
    data: Data,
    names: Annotated[
        list[str] | None, typer.Option("--model", metavar="NAME", help="Repeat it to compare.")
    ] = None,
    **options: Any,
) -> None:
    """Measure models' accuracy, bias and speed on labelled posts."""
    from unbarb.cli import models

    models.evaluate(data, names or [], _settings(options))


@app.command(rich_help_panel="Your own models")
@with_options(o.GOAL, o.MODEL, o.POLICY, o.LABELLED, o.FILTERS)
def calibrate(
    data: Data,
    file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Else it is printed.")
    ] = None,
    **options: Any,
) -> None:
    """Write a policy whose thresholds fit your labels, or your saved Perspective scores."""
    from unbarb.cli import calibrate

    calibrate.calibrate(data, file, _settings(options))


@app.command(rich_help_panel="Your own models")
@with_options(o.MODEL, o.POLICY, o.LABELLED)
def report(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Labelled posts, or results.")
    ],
    page: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="FILE.html by default.")
    ] = None,
    **options: Any,
) -> None:
    """Describe a labelled set or a run's results in one HTML page."""
    from unbarb.cli import report

    report.report(files, page, _settings(options))


@app.command(rich_help_panel="Stages, over pipes or with --kafka")
@with_options(o.INPUT, o.FILTERS, o.RESUMING, o.KAFKA, o.SERVICE, o.WORKER)
def extract(inputs: Inputs, **options: Any) -> None:
    """Read inputs, and write posts."""
    from unbarb.cli import stages

    stages.extract(inputs, _settings(options))


@app.command(rich_help_panel="Stages, over pipes or with --kafka")
@with_options(o.MODEL, o.KAFKA, o.SERVICE, o.WORKER)
def classify(**options: Any) -> None:
    """Score posts."""
    from unbarb.cli import stages

    stages.classify(_settings(options))


@app.command(rich_help_panel="Stages, over pipes or with --kafka")
@with_options(o.OUTPUT, o.MODEL, o.POLICY, o.KAFKA, o.SERVICE, o.SINK, o.WORKER)
def neutralize(**options: Any) -> None:
    """Pass, rewrite or withhold scored posts. The model checks the rewrites."""
    from unbarb.cli import stages

    stages.neutralize(_settings(options))


@app.command(rich_help_panel="Kafka")
@with_options(o.JSON, o.KAFKA)
def tail(
    follow: Annotated[bool, typer.Option(help="Wait for more results.")] = True,
    new: Annotated[bool, typer.Option("--new", help="Skip what the sink already holds.")] = False,
    **options: Any,
) -> None:
    """Follow the sink."""
    from unbarb.cli import topics

    topics.tail(_settings(options), follow=follow, new_only=new)


@app.command(rich_help_panel="Kafka")
@with_options(o.JSON, o.KAFKA)
def lag(**options: Any) -> None:
    """Show how many posts wait for each stage."""
    from unbarb.cli import topics

    topics.lag(_settings(options))


@app.command(rich_help_panel="Kafka")
@with_options(o.KAFKA)
def dead(**options: Any) -> None:
    """List the dead letters, as JSON Lines."""
    from unbarb.cli import topics

    topics.dead(_settings(options))


@app.command(rich_help_panel="Kafka")
@with_options(o.KAFKA)
def redrive(**options: Any) -> None:
    """Send the dead letters through their stage again."""
    from unbarb.cli import topics

    topics.redrive(_settings(options))
