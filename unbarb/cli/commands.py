"""The commands. Each imports its work only when called, so that `--help` starts at once."""

from pathlib import Path
from typing import Annotated

import typer

from unbarb import __version__
from unbarb.cli.flags import with_options
from unbarb.cli.options import (
    CalibrateOptions,
    CheckOptions,
    ClassifyOptions,
    DeliverOptions,
    EvaluateOptions,
    ExtractOptions,
    LagOptions,
    NeutralizeOptions,
    ReportOptions,
    RunOptions,
    TailOptions,
    TopicOptions,
    TrainOptions,
    UpOptions,
)
from unbarb.server.options import ServeOptions
from unbarb_classifier.training.kinds import KINDS

_INPUT_HELP = "Files, folders, - for standard input, x:QUERY, reddit:SUBREDDIT or bluesky:"
Inputs = Annotated[list[str], typer.Argument(metavar="INPUT...", help=_INPUT_HELP)]
Data = Annotated[list[str], typer.Argument(metavar="DATA...", help="Files of labelled posts.")]

app = typer.Typer(
    help="Score posts for toxicity, and rewrite the flagged ones so that they are safe to show.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
@with_options
def check(
    text: Annotated[str, typer.Argument(help="The text to judge.")], options: CheckOptions
) -> None:
    """Judge one text: its scores, the action and the rewrite."""
    from unbarb.cli import check

    check.check(text, options)


@app.command()
@with_options
def run(inputs: Inputs, options: RunOptions) -> None:
    """Run the whole pipeline in one process."""
    from unbarb.cli import stages

    stages.run(inputs, options)


@app.command()
@with_options
def serve(
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="[INPUT]...", help="What the live page follows.")
    ] = None,
    *,
    options: ServeOptions,
) -> None:
    """Serve Perspective's protocol, the native API and a live page."""
    from unbarb.server.listening import serve

    serve(inputs or [], options)


@app.command(rich_help_panel="Your own models")
@with_options
def train(
    kind: Annotated[str, typer.Argument(help=", ".join(KINDS))],
    data: Data,
    folder: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="For --model.")],
    options: TrainOptions,
) -> None:
    """Train a model on your labelled posts."""
    from unbarb.cli import models

    models.train(kind, data, folder, options)


@app.command(rich_help_panel="Your own models")
@with_options
def evaluate(
    data: Data,
    names: Annotated[
        list[str] | None, typer.Option("--model", metavar="NAME", help="Repeat it to compare.")
    ] = None,
    *,
    options: EvaluateOptions,
) -> None:
    """Measure models' accuracy, bias and speed on labelled posts."""
    from unbarb.cli import models

    models.evaluate(data, names or [], options)


@app.command(rich_help_panel="Your own models")
@with_options
def calibrate(
    data: Data,
    file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Else it is printed.")
    ] = None,
    *,
    options: CalibrateOptions,
) -> None:
    """Write a policy whose thresholds fit your labels, or your saved Perspective scores."""
    from unbarb.cli import calibrate

    calibrate.calibrate(data, file, options)


@app.command(rich_help_panel="Your own models")
@with_options
def report(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Labelled posts, or results.")
    ],
    page: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="FILE.html by default.")
    ] = None,
    *,
    options: ReportOptions,
) -> None:
    """Describe a labelled set or a run's results in one HTML page."""
    from unbarb.cli import report

    report.report(files, page, options)


@app.command(rich_help_panel="Stages, over pipes or with --kafka")
@with_options
def extract(inputs: Inputs, options: ExtractOptions) -> None:
    """Read inputs, and write posts."""
    from unbarb.cli import stages

    stages.extract(inputs, options)


@app.command(rich_help_panel="Stages, over pipes or with --kafka")
@with_options
def classify(options: ClassifyOptions) -> None:
    """Score posts."""
    from unbarb.cli import stages

    stages.classify(options)


@app.command(rich_help_panel="Stages, over pipes or with --kafka")
@with_options
def neutralize(options: NeutralizeOptions) -> None:
    """Pass, rewrite or withhold scored posts. The model checks the rewrites."""
    from unbarb.cli import stages

    stages.neutralize(options)


@app.command(rich_help_panel="Kafka")
@with_options
def up(
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="[INPUT]...", help="What to extract.")
    ] = None,
    *,
    options: UpOptions,
) -> None:
    """Start Apache Kafka, the stages and the server here. It needs Java and Maven."""
    from unbarb.local_kafka.stack import run_stack

    run_stack(inputs or [], options.kafka_folder, options.kafka_port, options.port)


@app.command(rich_help_panel="Kafka")
@with_options
def deliver(options: DeliverOptions) -> None:
    """Hand the sink topic's results to other sinks, going on where the last run stopped."""
    from unbarb.cli import stages

    stages.deliver(options)


@app.command(rich_help_panel="Kafka")
@with_options
def tail(
    follow: Annotated[bool, typer.Option(help="Wait for more results.")] = True,
    new: Annotated[bool, typer.Option("--new", help="Skip what the sink already holds.")] = False,
    *,
    options: TailOptions,
) -> None:
    """Follow the sink."""
    from unbarb.cli import topics

    topics.tail(options, follow=follow, new_only=new)


@app.command(rich_help_panel="Kafka")
@with_options
def lag(options: LagOptions) -> None:
    """Show how many posts wait for each stage."""
    from unbarb.cli import topics

    topics.lag(options)


@app.command(rich_help_panel="Kafka")
@with_options
def dead(options: TopicOptions) -> None:
    """List the dead letters, as JSON Lines."""
    from unbarb.cli import topics

    topics.dead(options)


@app.command(rich_help_panel="Kafka")
@with_options
def redrive(options: TopicOptions) -> None:
    """Send the dead letters through their stage again."""
    from unbarb.cli import topics

    topics.redrive(options)
