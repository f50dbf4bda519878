"""The extractor's options."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from unbarb_extractor.dates import DateOrder, as_time
from unbarb_shared.options import Names, Options, Pairs, SeedOptions, Words, option, switch

InputFormat = Literal["jsonl", "json", "csv", "tsv", "parquet", "text"]


def _as_moment(value: Any) -> Any:
    """What is not a date goes on to pydantic, which says so."""
    return as_time(value) or value


Moment = Annotated[datetime | None, BeforeValidator(_as_moment)]


class FileOptions(Options):
    """How a file is read. These are the keyword arguments of `FileSource`."""

    panel = "Input"

    text_column: Names = option([], "NAME", "The posts' column, such as body or a.b.c; repeatable.")
    id_column: str | None = option(None, "NAME", "The column that holds the ids.")
    distinct_ids: bool = switch("Add a checksum to the number that stands for a missing id.")
    date_column: str | None = option(None, "NAME", "The column that holds the dates.")
    author_column: str | None = option(None, "NAME", "The column that holds the authors.")
    community_column: str | None = option(None, "NAME", "The column that holds the communities.")
    date_order: DateOrder | None = option(None, "ORDER", "dmy or mdy, for dates like 01/02/2024.")
    no_header: bool = switch("The first row is a post, and columns are named 1, 2, 3.")
    format: InputFormat | None = option(None, "NAME", "jsonl, json, csv, tsv, parquet or text.")
    encoding: str | None = option(None, "NAME", "Such as cp1252, for a file that is not Unicode.")


class FilterOptions(SeedOptions):
    """Which posts are kept."""

    panel = "Filters"

    community: Words = option([], "NAME", "Only this subreddit or community; repeatable.")
    keyword: Words = option([], "WORD", "Only posts that hold this word; repeatable.")
    since: Moment = option(None, "DATE", "From this date or time (UTC by default).")
    until: Moment = option(None, "DATE", "Before this date or time.")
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
