"""What every format is read into."""

from typing import Any, NamedTuple

from unbarb_shared.records import SURROGATE


class Row(NamedTuple):
    """One row of a file: its fields by name, or what is wrong with it."""

    line: int
    fields: dict[str, Any]
    error: str | None = None


def undecodable(text: str) -> bool:
    """Whether `text` holds bytes that its file's encoding does not allow."""
    return not text.isascii() and bool(SURROGATE.search(text))


UNDECODABLE = "bytes that do not fit the file's encoding (name it with --encoding)"
