"""JSON Lines, and JSON that spans lines: an array, or indented objects."""

import re
from collections.abc import Iterator
from typing import IO, Any

from unbarb_extractor.files.rows import UNDECODABLE, Row, undecodable
from unbarb_shared import wire
from unbarb_shared.transports.pipe import bounded_lines

_BETWEEN_ROWS = re.compile(r"[\s,\]]*")
ARCHIVE_OPENING = re.compile(r"window\.YTD\.\w+\.part\d+\s*=")
_OPENING = re.compile(rf'(?:{ARCHIVE_OPENING.pattern})?\s*(?:\{{\s*"[^"]*"\s*:\s*(?=\[\s*\{{))?\[')
_FIRST_KEY = re.compile(r'\{\s*("[^"\n]{0,200}")')
_ANOTHER_LIST = re.compile(r"\[\s*\{")
_READ_AHEAD = 1 << 16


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
    """A row for each element. After a broken one, reading goes on where the next begins."""
    text = _Window(stream)
    wrapped = False
    if opening := _OPENING.match(text.buffer):
        wrapped = "{" in opening[0]
        text.move_to(opening.end())
    next_row = re.compile(r"\{")
    while gap := text.skip(_BETWEEN_ROWS):
        if wrapped and gap.endswith("]"):
            if text.seek(_ANOTHER_LIST):
                yield Row(text.line, {}, "a second list of objects: only the first is read")
            return
        if key := _FIRST_KEY.match(text.buffer, text.position):
            next_row = re.compile(rf"\{{\s*{re.escape(key[1])}")
        line = text.line
        try:
            yield _row(line, text.parse())
        except ValueError as error:
            yield Row(line, {}, str(error))
            text.seek(next_row)


def _row(line: int, value: Any) -> Row:
    if isinstance(value, str):
        return Row(line, {"text": value})
    return Row(line, value) if isinstance(value, dict) else Row(line, {}, "not a JSON object")


class _Window:
    """A moving view of a stream, which knows its line number."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.buffer = ""
        self.position = 0
        self.line = 1
        self._read_more()

    def move_to(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def skip(self, pattern: re.Pattern[str]) -> str:
        """Move past what `pattern` matches. Return its last sign (or a space), or "" at the end."""
        passed = " "
        while match := pattern.match(self.buffer, self.position):
            passed = "]" if "]" in match[0] else passed
            self.move_to(match.end())
            if len(self.buffer) - self.position > 1024 or not self._read_more():
                break
        return passed if self.position < len(self.buffer) else ""

    def seek(self, pattern: re.Pattern[str]) -> bool:
        """Move to the next match after this place, or else to the end."""
        while not (match := pattern.search(self.buffer, self.position + 1)):
            self.move_to(max(self.position, len(self.buffer) - 1024))
            if not self._read_more():
                self.move_to(len(self.buffer))
                return False
        self.move_to(match.start())
        return True

    def parse(self) -> Any:
        """The value here. If it may only be cut short, more is read, up to the limit."""
        while True:
            try:
                value, end = wire.parse_json_at(self.buffer, self.position)
            except wire.BrokenJsonError as error:
                if error.position < len(self.buffer) - 16 and not error.in_string:
                    raise
                if len(self.buffer) - self.position > wire.MAX_ROW_CHARACTERS:
                    raise ValueError(wire.ROW_TOO_LONG) from None
                if not self._read_more():
                    raise
            else:
                if undecodable(self.buffer[self.position : end]):
                    raise ValueError(UNDECODABLE)
                self.move_to(end)
                return value

    def _read_more(self) -> bool:
        more = self._stream.read(max(_READ_AHEAD, len(self.buffer) - self.position))
        self.buffer = self.buffer[self.position :] + more
        self.position = 0
        return bool(more)
