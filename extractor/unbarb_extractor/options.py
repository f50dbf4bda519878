"""The extractor's options."""

from datetime import datetime
from typing import Literal

from unbarb_shared.options import Options, Pairs, SeedOptions, Words, option

InputFormat = Literal["jsonl", "json", "csv", "tsv", "parquet", "text"]


class FileOptions(Options):
    """How a file is read. These are the keyword arguments of `FileSource`."""

    panel = "Input"

    text_column: str | None = option(None, "NAME", "The column that holds the posts.")
    id_column: str | None = option(None, "NAME", "The column that holds the ids.")
    format: InputFormat | None = option(None, "NAME", "jsonl, json, csv, tsv, parquet or text.")
    encoding: str | None = option(None, "NAME", "Such as cp1251; detected otherwise.")


class FilterOptions(SeedOptions):
    """Which posts are kept."""

    panel = "Filters"

    community: Words = option([], "NAME", "Only this subreddit or community; repeatable.")
    keyword: Words = option([], "WORD", "Only posts that hold this word; repeatable.")
    since: datetime | None = option(
        None, "DATE", "From this date or time (ISO 8601; UTC by default)."
    )
    until: datetime | None = option(None, "DATE", "Before this date or time.")
    sample: float = option(1.0, "SHARE", "A random share of the posts, such as 0.01.", gt=0, le=1)


class InputOptions(FileOptions, FilterOptions):
    """Everything about reading inputs."""

    panel = "Input"

    source: str | None = option(None, "NAME", "The source to name in each result.")
    source_options: Pairs = option(
        {}, "KEY=VALUE", "For a live source or a plugin.", "--source-option"
    )
    budget: int | None = option(None, "N", "The most posts to read from X, which bills each.", gt=0)
    pace: float | None = option(
        None, "TIMES", "Replay at this multiple of the recording's pace.", gt=0
    )
