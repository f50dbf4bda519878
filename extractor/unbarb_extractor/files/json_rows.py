"""JSON Lines, and JSON that spans lines: an array, or indented objects."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import IO, Any

from unbarb_extractor.files.json_window import UndecodableError, Window
from unbarb_extractor.files.rows import UNDECODABLE, Row, undecodable
from unbarb_shared import wire
from unbarb_shared.transports.pipe import bounded_lines

ARCHIVE_OPENING = re.compile(r"window\.YTD\.\w+\.part\d+\s*=")
_LIST_OF_OBJECTS = re.compile(r"\[\s*\{")
_A_LINE_AND_ANOTHER = re.compile(r"\s*[^\n]*[^\s,\[{][ \t]*\n\s*\{(?!\s*\n)")
_RECORDS_IN_A_PART = 200


def is_json_lines(start: str) -> bool:
    """Whether JSON that starts so has a value on each line."""
    start = start.lstrip()
    try:
        wire.parse_json(start.partition("\n")[0])
    except ValueError:
        return not start.startswith("[") and bool(_A_LINE_AND_ANOTHER.match(start))
    return not start.startswith("[")


def read_json_lines(stream: IO[str]) -> Iterator[Row]:
    """A row for each line that is not blank."""
    for number, line in enumerate(bounded_lines(stream), 1):
        if len(line) > wire.MAX_ROW_CHARACTERS:
            yield Row(number, {}, wire.ROW_TOO_LONG)
        elif undecodable(line):
            yield Row(number, {}, UNDECODABLE)
        elif not line.isspace():
            try:
                yield _row(number, wire.parse_json(line))
            except ValueError as error:
                yield Row(number, {}, str(error))


def read_json(stream: IO[str]) -> Iterator[Row]:
    """A row for each object, or each element of a list. After a broken one, reading goes on."""
    text = Window(stream)
    if opening := ARCHIVE_OPENING.match(text.buffer):
        text.move_to(opening.end())
    while sign := text.next_sign():
        yield from _elements(text) if sign == "[" else _value(text, in_parts_if_broken=True)


def _elements(text: Window) -> Iterator[Row]:
    text.step()
    while (sign := text.next_sign()) not in ("]", ""):
        yield from _value(text, in_parts_if_broken=False)
    if sign:
        text.step()
    elif not text.is_damaged:
        text.is_damaged = True
        yield Row(text.line, {}, "not valid JSON (the file ends inside a list)")


def _value(text: Window, *, in_parts_if_broken: bool) -> Iterator[Row]:
    line, is_object = text.line, text.next_sign() == "{"
    if is_object:
        text.note_how_rows_start()
    elif text.is_damaged and text.holds_objects:  # what is left of the broken row
        text.seek_row()
        return
    try:
        yield from _whole_or_in_parts(text, is_object, in_parts_if_broken)
    except UndecodableError as error:
        yield Row(line, {}, str(error))
        text.move_to(error.end)
    except ValueError as error:
        yield Row(line, {}, str(error))
        text.is_damaged = True
        text.seek_row()


def _whole_or_in_parts(text: Window, is_object: bool, if_broken: bool) -> Iterator[Row]:
    line = text.line
    try:
        value = text.parse()
    except ValueError as error:
        if not is_object or not (if_broken or str(error) == wire.ROW_TOO_LONG):
            raise
        try:
            yield from _parts(text, depth=3)
        except UndecodableError:
            raise ValueError(UNDECODABLE) from None  # its end is not the object's
    else:
        yield _row(line, value)


def _parts(text: Window, depth: int) -> Iterator[Row]:
    """An object that cannot be read whole, as copies that each hold a few of its records.

    Each has the fields that came before its list, such as the name of a chat.
    """
    before: dict[str, Any] = {}
    has_parts, line = False, text.line
    text.step()
    while (sign := text.next_sign()) == '"':
        key = text.parse()
        sign = text.next_sign()
        if _LIST_OF_OBJECTS.match(text.buffer, text.position):
            rows = _in_lists(_elements(text), key)
        else:
            try:
                before[key] = text.parse()
                continue
            except ValueError:
                if sign != "{" or not depth:
                    raise
            rows = (row._replace(fields={key: row.fields}) for row in _parts(text, depth - 1))
        for row in rows:
            has_parts = True
            fields = {} if row.error else before | row.fields
            yield row._replace(fields=fields, part="records")
    if sign == "}":
        text.step()
    elif not (has_parts and text.is_damaged):
        raise ValueError("not valid JSON (an object is not closed)")
    yield Row(line, before, part="rest") if has_parts else Row(line, {}, wire.ROW_TOO_LONG)


def _in_lists(rows: Iterator[Row], key: str) -> Iterator[Row]:
    for stands_alone, group in groupby(rows, lambda row: bool(row.error or row.part)):
        while some := list(islice(group, 1 if stands_alone else _RECORDS_IN_A_PART)):
            yield some[0]._replace(fields={key: [row.fields for row in some]})


def _row(line: int, value: Any) -> Row:
    if isinstance(value, str):
        return Row(line, {"text": value})
    return Row(line, value) if isinstance(value, dict) else Row(line, {}, "not a JSON object")
