"""Step through JSON that is too long to hold, or is broken in places."""

import re
from typing import IO, Any

from unbarb_extractor.files.rows import UNDECODABLE, undecodable
from unbarb_shared import wire

_BETWEEN_VALUES = re.compile(r"[\s,:;]*")
_FIRST_KEY = re.compile(r'\{\s*"[^"\n]{0,200}"')
_READ_AHEAD = 1 << 16


class UndecodableError(ValueError):
    """A value that is whole, but for bytes that are not text."""

    def __init__(self, end: int) -> None:
        super().__init__(UNDECODABLE)
        self.end = end


class Window:
    """A moving view of a stream, which knows its line number."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.buffer = ""
        self.position = 0
        self.line = 1
        self.is_damaged = False
        self.holds_objects = False
        self._gap = self._indent = self._opening = ""
        self._read_more()

    def move_to(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def step(self) -> None:
        self._gap = ""
        self.move_to(self.position + 1)

    def next_sign(self) -> str:
        """Move to the next value or bracket, and return its first character; "" at the end."""
        while gap := _BETWEEN_VALUES.match(self.buffer, self.position):
            self._gap = gap[0] or self._gap
            self.move_to(gap.end())
            if len(self.buffer) - self.position > 1024 or not self._read_more():
                break
        return self.buffer[self.position : self.position + 1]

    def note_how_rows_start(self) -> None:
        opening = _FIRST_KEY.match(self.buffer, self.position)
        self.holds_objects = True
        self._opening = opening[0] if opening else self._opening
        self._indent = self._gap[self._gap.rfind("\n") :] if "\n" in self._gap else ""

    def seek_row(self) -> None:
        """Move on to what starts as the last row did, or else to the end."""
        by_key = rf"\{{\s*{re.escape(self._opening[1:].strip())}"
        by_indent = re.escape(self._indent or "\n") + r"\{"
        if not self.holds_objects:
            self._seek(re.compile(r',\s*"|\{'))
        elif self._indent and "\n" in self._opening:  # a nested object may have the same first key
            self._seek(re.compile(by_indent))
        else:
            self._seek(re.compile(f"{by_indent}|{by_key}"))

    def _seek(self, pattern: re.Pattern[str]) -> None:
        while not (match := pattern.search(self.buffer, self.position + 1)):
            self.move_to(max(self.position, len(self.buffer) - 1024))
            if not self._read_more():
                self.move_to(len(self.buffer))
                return
        self.move_to(match.start())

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
                    raise UndecodableError(end)
                self.move_to(end)
                return value

    def _read_more(self) -> bool:
        more = self._stream.read(max(_READ_AHEAD, len(self.buffer) - self.position))
        self.buffer = self.buffer[self.position :] + more
        self.position = 0
        return bool(more)
