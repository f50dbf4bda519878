"""Records as JSON, the form they take between processes."""

import json
import re
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json

from unbarb_shared.errors import describe
from unbarb_shared.records import SURROGATE, Record, Result, ScoredPost, well_formed

MAX_ROW_CHARACTERS = 8_000_000
MAX_NESTING = 64
ROW_TOO_LONG = f"the row is longer than {MAX_ROW_CHARACTERS:,} characters"

_TOO_DEEP = f"JSON nested deeper than {MAX_NESTING} levels"
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_OUR_FIELDS = frozenset(ScoredPost.model_fields) | frozenset(Result.model_fields)
_WRITTEN_BY_US = b'{"schema_version":1,"source":'
_EXACT_DIGITS = 15

P = TypeVar("P", bound=Record)


class BrokenJsonError(ValueError):
    """Says where parsing failed, so that a streaming reader can tell broken from cut short."""

    def __init__(self, error: json.JSONDecodeError) -> None:
        super().__init__(f"not valid JSON ({error.msg.removesuffix(' starting at').lower()})")
        self.position = error.pos
        self.in_string = error.msg.startswith("Unterminated")


def _number(literal: str) -> float | str:
    """A whole number too long for a float, such as an id, stays as it was written."""
    number = float(literal)
    return literal if abs(number) >= 10**_EXACT_DIGITS else number


_DECODER = json.JSONDecoder(parse_float=_number, parse_constant=lambda _: None, strict=False)


def parse_json_at(text: str, start: int) -> tuple[Any, int]:
    """The JSON value at `start`, and where it ends. Raises ValueError, naming no content."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise BrokenJsonError(error) from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    brackets = text.count("{", start, end) + text.count("[", start, end)
    if brackets > MAX_NESTING and _is_too_deep(value):
        raise ValueError(_TOO_DEEP)
    if _ESCAPED_SURROGATE.search(text, start, end) and not SURROGATE.search(text, start, end):
        value = json.loads(well_formed(json.dumps(value, ensure_ascii=False)))
    return value, end


def parse_json(text: str) -> Any:
    """The one JSON value that `text` holds."""
    try:  # three times as fast, for all but the odd cases that `parse_json_at` knows
        value = from_json(text, allow_inf_nan=False)
        shallow = text.count("{") + text.count("[") <= MAX_NESTING
        if shallow and type(value) is dict and type(value.get("id")) is not float:
            return value
    except (ValueError, TypeError):
        pass
    text = text.strip().lstrip("\ufeff")
    value, end = parse_json_at(text, 0)
    if text[end:] not in ("", ","):
        raise ValueError("not valid JSON (more follows the value)")
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        children = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for items in children for child in items if isinstance(child, dict | list)]
    return bool(level)


def encode(record: Record, leave_out: frozenset[str] | None = None) -> bytes:
    """One line of JSON, without the line break."""
    return record.__pydantic_serializer__.to_json(record, exclude=leave_out)  # type: ignore[arg-type]


def restore(kind: type[P], fields: Any, *, source: str, id: str) -> P:
    """Build a record from parsed JSON; `source` and `id` stand in where it has none.

    Any producer's `{"id", "text"}` will do, and its other fields go to `meta`.
    Raises ValueError.
    """
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    if fields.get("schema_version", 1) != 1:
        raise ValueError("written in a newer format: upgrade unbarb")
    needs_text = kind is not Result and fields.get("op") != "delete"  # a sink leaves it out
    if needs_text and "text" not in fields:
        raise ValueError("no 'text' field")
    ours = _OUR_FIELDS if "schema_version" in fields else Record.model_fields
    known = {name: value for name, value in fields.items() if name in ours}
    try:
        record = kind.model_validate({"source": source, "id": id, **known})
    except ValidationError as error:
        raise ValueError(describe(error)) from None
    if len(known) < len(fields):
        record.meta.update((name, value) for name, value in fields.items() if name not in ours)
    return record


def decode(kind: type[P], message: bytes, *, source: str, id: str) -> P:
    """Read one message. Raises ValueError."""
    if len(message) > MAX_ROW_CHARACTERS:
        raise ValueError(ROW_TOO_LONG)
    if (
        message.startswith(_WRITTEN_BY_US)
        and message.count(b"[") + message.count(b"{") < MAX_NESTING
    ):
        with suppress(ValidationError):
            return kind.model_validate_json(message)
    try:
        return restore(kind, parse_json(message.decode()), source=source, id=id)
    except UnicodeDecodeError:
        raise ValueError("not valid UTF-8") from None
