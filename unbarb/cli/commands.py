"""The commands and their options. The work is in `jobs`, which is slow to import."""

from types import ModuleType
from typing import Annotated

import typer

from unbarb import __version__
from unbarb.cli import options as o

app = typer.Typer(
    help="Score posts for toxicity, and rewrite the flagged ones so that they are safe to show.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _jobs() -> ModuleType:
    from unbarb.cli import jobs

    return jobs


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
def check(
    text: Annotated[str, typer.Argument(help="The text to judge.", show_default=False)],
    json_output: o.Json = None,
    model: o.Model = None,
    model_options: o.ModelOptions = None,
    policy: o.Policy = None,
    mode: o.Mode = None,
    config: o.Config = None,
) -> None:
    """Judge one text: its scores, the action and the rewrite."""
    _jobs().check(**locals())


@app.command()
def run(
    inputs: o.Inputs,
    output: o.Output = None,
    json_output: o.Json = None,
    pretty: o.Pretty = None,
    model: o.Model = None,
    model_options: o.ModelOptions = None,
    policy: o.Policy = None,
    mode: o.Mode = None,
    text_column: o.TextColumn = None,
    id_column: o.IdColumn = None,
    format: o.Format = None,
    encoding: o.Encoding = None,
    source: o.Source = None,
    source_options: o.SourceOptions = None,
    batch_size: o.BatchSize = None,
    batch_wait: o.BatchWait = None,
    quiet: o.Quiet = None,
    config: o.Config = None,
) -> None:
    """Run the whole pipeline in one process."""
    _jobs().run(**locals())


@app.command(rich_help_panel="Stages")
def extract(
    inputs: o.Inputs,
    text_column: o.TextColumn = None,
    id_column: o.IdColumn = None,
    format: o.Format = None,
    encoding: o.Encoding = None,
    source: o.Source = None,
    source_options: o.SourceOptions = None,
    batch_size: o.BatchSize = None,
    batch_wait: o.BatchWait = None,
    quiet: o.Quiet = None,
    config: o.Config = None,
) -> None:
    """Read inputs, and write posts as JSON Lines."""
    _jobs().extract(**locals())


@app.command(rich_help_panel="Stages")
def classify(
    model: o.Model = None,
    model_options: o.ModelOptions = None,
    batch_size: o.BatchSize = None,
    batch_wait: o.BatchWait = None,
    quiet: o.Quiet = None,
    config: o.Config = None,
) -> None:
    """Score the posts on standard input."""
    _jobs().classify(**locals())


@app.command(rich_help_panel="Stages")
def neutralize(
    output: o.Output = None,
    json_output: o.Json = None,
    pretty: o.Pretty = None,
    model: o.Model = None,
    model_options: o.ModelOptions = None,
    policy: o.Policy = None,
    mode: o.Mode = None,
    batch_size: o.BatchSize = None,
    batch_wait: o.BatchWait = None,
    quiet: o.Quiet = None,
    config: o.Config = None,
) -> None:
    """Pass, rewrite or withhold the scored posts on standard input. The model checks rewrites."""
    _jobs().neutralize(**locals())
