"""Records as JSON, the form they take between processes."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json

from unbarb_shared.errors import describe
from unbarb_shared.records import SURROGATE, Post, Record, Result, ScoredPost, well_formed

MAX_ROW_CHARACTERS = 8_000_000
MAX_NESTING = 64
ROW_TOO_LONG = f"the row is longer than {MAX_ROW_CHARACTERS:,} characters"
NO_TEXT = "no 'text' field"

_TOO_DEEP = f"JSON nested deeper than {MAX_NESTING} levels"
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_OUR_FIELDS = frozenset(ScoredPost.model_fields) | frozenset(Result.model_fields)
_COMMON_FIELDS = frozenset(Record.model_fields) - {"schema_version"}
_WRITTEN_BY_US = b'{"schema_version":1,"source":'
_EXACT_DIGITS = 15

Rename = Callable[[dict[str, Any]], dict[str, Any]]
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

    Any producer's `{"id", "text"}` will do. Its other fields go to `meta`, and so do those that
    only share a name with ours, such as an `author` that is an object. Raises ValueError.
    """
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    is_ours = _is_ours(kind, fields)
    if is_ours and fields["schema_version"] != 1:
        raise ValueError("written in a newer format: upgrade unbarb")
    if "text" not in fields and _needs_text(kind, fields.get("op")):
        raise ValueError(NO_TEXT)
    names = _OUR_FIELDS if is_ours else _COMMON_FIELDS
    known = {name: value for name, value in fields.items() if name in names}
    try:
        record = kind.model_validate({"source": source, "id": id, **known})
    except ValidationError as error:
        misfits = {problem["loc"][0] for problem in error.errors()}
        if not misfits <= _COMMON_FIELDS - {"text"}:
            raise ValueError(describe(error)) from None
        known = {name: value for name, value in known.items() if name not in misfits}
        record = kind.model_validate({"source": source, "id": id, **known})
    if len(known) < len(fields):
        record.meta.update((name, value) for name, value in fields.items() if name not in known)
    return record


def decode(
    kind: type[P], message: bytes, rename: Rename | None = None, *, source: str, id: str
) -> P:
    """Read one message. `rename` gives another producer's fields our names. Raises ValueError."""
    if len(message) > MAX_ROW_CHARACTERS:
        raise ValueError(ROW_TOO_LONG)
    if (
        message.startswith(_WRITTEN_BY_US)
        and message.count(b"[") + message.count(b"{") < MAX_NESTING
    ):
        with suppress(ValidationError):  # a short cut, for what `restore` would read the same
            record = kind.model_validate_json(message, extra="forbid")
            given = record.model_fields_set
            if "op" in given and ("text" in given or not _needs_text(kind, record.op)):
                return record
    try:
        fields = parse_json(message.decode())
    except UnicodeDecodeError:
        raise ValueError("not valid UTF-8") from None
    if rename and isinstance(fields, dict) and not ("text" in fields and _is_ours(kind, fields)):
        fields = rename(fields)
    return restore(kind, fields, source=source, id=id)


def _is_ours(kind: type[Record], fields: dict[str, Any]) -> bool:
    """Posts come from anyone, and may have a `schema_version` of their own."""
    if kind is not Post:
        return "schema_version" in fields
    has_version = type(fields.get("schema_version")) is int
    return has_version and "source" in fields and fields.get("op") in ("post", "delete")


def _needs_text(kind: type[Record], op: Any) -> bool:
    return kind is not Result and op != "delete"  # a sink leaves it out
