"""What every format is read into."""

from typing import Any, Literal, NamedTuple

from pydantic_core import to_jsonable_python

from unbarb_shared.records import SURROGATE


class Row(NamedTuple):
    """One row of a file: its fields by name, or what is wrong with it."""

    line: int
    fields: dict[str, Any]
    error: str | None = None
    part: Literal["records", "rest"] | None = None
    """A long JSON object comes as some of its records at a time, and then its other fields."""
    sheet: str = ""
    """Its sheet, unless that is the first to be read."""


def plain_value(value: Any) -> Any:
    """A typed cell as JSON would hold it."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="null", fallback=str)


def undecodable(text: str) -> bool:
    """Whether `text` holds bytes that its file's encoding does not allow."""
    return not text.isascii() and bool(SURROGATE.search(text))


UNDECODABLE = (
    "bytes that do not fit the file's encoding (name it, as in --encoding cp1252 for a file "
    "from Excel on Windows)"
)
