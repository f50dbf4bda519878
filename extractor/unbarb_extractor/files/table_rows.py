"""CSV and TSV, as spreadsheets and people write them."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, NamedTuple

from unbarb_extractor.files.columns import ColumnFinder
from unbarb_extractor.files.rows import UNDECODABLE, Row, undecodable
from unbarb_shared import wire
from unbarb_shared.transports.pipe import bounded_lines

_DELIMITERS = ",\t;|"
_ROWS_SEARCHED = 50

csv.field_size_limit(max(csv.field_size_limit(), wire.MAX_ROW_CHARACTERS))


class Header(NamedTuple):
    """A table's heading row."""

    names: list[str]
    text_index: int
    delimiter: str
    padded: bool
    """Whether a space follows each delimiter, as people type it."""
    last_line: int
    heads_a_table: bool
    """Whether the rows below agree with it, for input that may just as well be plain text."""


def find_header(start: str, columns: ColumnFinder) -> Header | None:
    """The first row that names a text column, below nothing but titles and notes."""
    headers = [h for d in _DELIMITERS if (h := _header_with(d, start, columns))]
    return max(headers, key=lambda header: len(header.names), default=None)


def likely_names(start: str) -> list[str]:
    """The row that looks most like a header, to list when none names a text column."""
    rows = [cells for d in _DELIMITERS for cells, _ in _first_rows(d, start)[:5]]
    return max(rows, key=_filled, default=[])


def read_table(stream: IO[str], header: Header) -> Iterator[Row]:
    """A row for each record below the header that is not blank."""
    lines = _Lines(islice(bounded_lines(stream), header.last_line, None), header.last_line)
    reader = csv.reader(
        lines, delimiter=header.delimiter, strict=True, skipinitialspace=header.padded
    )
    while True:
        number = lines.begin_row()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except (csv.Error, OverflowError):
            # A stray quote swallows the lines below it; give them back.
            line = lines.keep_first_only().rstrip("\n")
            cells = line.split("\t")
            if len(line) > wire.MAX_ROW_CHARACTERS:
                yield Row(number, {}, wire.ROW_TOO_LONG)
                continue
            if header.delimiter != "\t" or len(cells) != len(header.names):  # TSV need not quote
                yield Row(number, {}, "a quotation mark is not closed, or not doubled")
                continue
        if len(header.names) == 1 and len(cells) > 1:
            cells = [lines.current.rstrip("\n")]  # a lone column has no delimiter
        if _filled(cells):
            yield _row(number, cells, header)


def _row(line: int, cells: list[str], header: Header) -> Row:
    names = header.names
    if any(map(undecodable, cells)):
        return Row(line, {}, UNDECODABLE)
    fields: dict[str, Any] = dict(zip(names, cells, strict=False))
    if _filled(cells[len(names) :]):
        fields["extra_cells"] = cells[len(names) :]
    if "extra_cells" in fields or len(cells) <= header.text_index:
        return Row(line, fields, f"{len(cells)} cells under {len(names)} headings")
    return Row(line, fields)


def _header_with(delimiter: str, start: str, columns: ColumnFinder) -> Header | None:
    rows = _first_rows(delimiter, start)
    lone, widest_above = None, 0
    for i, (cells, last_line) in enumerate(rows):
        if _filled(cells) >= widest_above and any(map(columns.names_text, cells)):
            below = [row for row, _ in rows[i + 1 :] if _filled(row)]
            agrees = len(cells) > 1 and sum(len(row) == len(cells) for row in below) * 2 > len(
                below
            )
            text_index = [*map(columns.names_text, cells)].index(True)
            padded = f"{delimiter} " in start.split("\n", last_line)[last_line - 1]
            header = Header(
                _distinct(cells, below), text_index, delimiter, padded, last_line, agrees
            )
            if _filled(cells) > max(widest_above, 1) and (not lone or agrees):
                return header
            lone = lone or header  # one cell may be a heading, or a title such as "Comments"
        widest_above = max(widest_above, _filled(cells))
    return lone


def _first_rows(delimiter: str, start: str) -> list[tuple[list[str], int]]:
    reader = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True)
    return [(cells, reader.line_num) for cells in islice(reader, _ROWS_SEARCHED)]


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _distinct(cells: list[str], below: list[list[str]]) -> list[str]:
    """Every column keeps its values, even with a blank or repeated heading."""
    names: dict[str, None] = {}
    if not cells[-1].strip() and not any(_filled(row[len(cells) - 1 :]) for row in below):
        cells = cells[:-1]  # each line ends in a delimiter
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


class _Lines:
    """Lines for the csv module, which can be handed out again."""

    def __init__(self, lines: Iterator[str], lines_before: int) -> None:
        self._lines = lines
        self._returned: deque[str] = deque()
        self._row: list[str] = []
        self._characters = 0
        self._count = lines_before

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self._row.append(line)
        self._characters += len(line)
        if self._characters > wire.MAX_ROW_CHARACTERS:
            raise OverflowError
        return line

    @property
    def current(self) -> str:
        return "".join(self._row)

    def begin_row(self) -> int:
        """Return the number of the line that comes next."""
        self._count += len(self._row)
        self._row.clear()
        self._characters = 0
        return self._count + 1

    def keep_first_only(self) -> str:
        self._returned.extendleft(reversed(self._row[1:]))
        del self._row[1:]
        return self._row[0]
