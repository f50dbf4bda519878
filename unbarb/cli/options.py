"""Each option, declared once. None means "not given", so that the settings can fill it in."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(*names: str, help: str, panel: str | None = None, metavar: str | None = None) -> Any:
    return typer.Option(
        *names, help=help, rich_help_panel=panel, metavar=metavar, show_default=False
    )


Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT...",
        help="Files (JSON Lines, JSON, CSV, TSV, Parquet, text), - for standard input, or sources.",
        show_default=False,
    ),
]
Output = Annotated[
    Path | None,
    _option("--output", "-o", help="Write to a .jsonl, .csv or .parquet file.", metavar="FILE"),
]
Json = Annotated[bool | None, _option("--json", help="Print JSON, even on a terminal.")]
Pretty = Annotated[
    bool | None, _option("--pretty", help="Print the readable view, even to a pipe.")
]
Quiet = Annotated[bool | None, _option("--quiet", "-q", help="Show no progress and no summary.")]
Config = Annotated[Path | None, _option(help="A TOML file of options.", metavar="FILE")]

Model = Annotated[
    str | None,
    _option(help="default, hf:NAME, a folder, or module:Class.", panel="Model", metavar="NAME"),
]
ModelOptions = Annotated[
    list[str] | None,
    _option("--model-option", help="Such as gate=false.", panel="Model", metavar="KEY=VALUE"),
]
Policy = Annotated[
    Path | None,
    _option(help="Thresholds, allowed words and rules, in TOML.", panel="Policy", metavar="FILE"),
]
Mode = Annotated[
    str | None,
    _option(help="substitute (default), mask or remove.", panel="Policy", metavar="MODE"),
]

TextColumn = Annotated[
    str | None, _option(help="The column that holds the posts.", panel="Input", metavar="NAME")
]
IdColumn = Annotated[
    str | None, _option(help="The column that holds the ids.", panel="Input", metavar="NAME")
]
Format = Annotated[
    str | None,
    _option(help="jsonl, json, csv, tsv, parquet or text.", panel="Input", metavar="NAME"),
]
Encoding = Annotated[
    str | None, _option(help="Such as cp1251; detected otherwise.", panel="Input", metavar="NAME")
]
Source = Annotated[
    str | None, _option(help="The source to name in each result.", panel="Input", metavar="NAME")
]
SourceOptions = Annotated[
    list[str] | None,
    _option("--source-option", help="For a source plugin.", panel="Input", metavar="KEY=VALUE"),
]

BatchSize = Annotated[
    int | None, _option(help="The most posts in a batch.", panel="Batching", metavar="N")
]
BatchWait = Annotated[
    float | None, _option(help="How long to wait to fill one.", panel="Batching", metavar="SECONDS")
]
