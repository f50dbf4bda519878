"""CSV and TSV, as spreadsheets and people write them."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice
from typing import IO, NamedTuple

from unbarb_extractor.files import headers
from unbarb_extractor.files.columns import ColumnFinder, is_usual
from unbarb_extractor.files.headers import Cells, Header
from unbarb_extractor.files.rows import Row
from unbarb_shared import wire
from unbarb_shared.transports.pipe import bounded_lines

_DELIMITERS = ",\t;|"
_ID_OR_DATE = re.compile(r"\S*\d[\d :.+-]*\S*")

csv.field_size_limit(max(csv.field_size_limit(), wire.MAX_ROW_CHARACTERS))


class Table(NamedTuple):
    """How a text is laid out as a table."""

    header: Header
    delimiter: str
    padded: bool = False
    """Whether a space follows each delimiter, as people type it."""
    lines_taken: int = 0

    @property
    def is_surely_one(self) -> bool:
        """Lines of prose have commas too, and may start with "Post," or "Comment,"."""
        is_plain = not self.padded and not self.header.title_rows
        return self.header.heads_a_table and (is_plain or sum(map(is_usual, self.header.names)) > 1)


def find_table(start: str, columns: ColumnFinder) -> Table | None:
    """By the delimiter that gives the widest header."""
    tables = []
    for delimiter in _DELIMITERS:
        rows, ends = _first_rows(delimiter, start)
        if header := headers.find_header(rows, columns):
            end = ends[header.row_index]
            line = start.split("\n", end)[end - 1]
            padded = line.count(f"{delimiter} ") * 2 > line.count(delimiter)
            tables.append(Table(header, delimiter, padded, ends[header.rows_taken - 1]))
    return max(tables, key=lambda table: len(table.header.names), default=None)


def table_without_header(start: str, columns: ColumnFinder) -> Table:
    """Raises ValueError."""
    delimiter = _steadiest_delimiter(start)
    rows = [cells for cells in _first_rows(delimiter, start)[0] if cells]
    usual_width = Counter(map(len, rows)).most_common(1)[0][0]
    return Table(headers.numbered_header(usual_width, columns), delimiter)


def why_no_table(start: str, columns: ColumnFinder) -> str:
    """What to tell the user when no row names a text column."""
    return headers.why_no_header(_first_rows(_steadiest_delimiter(start), start)[0], columns)


def read_table(stream: IO[str], table: Table) -> Iterator[Row]:
    """A row for each record below the header that is not blank."""
    header, width = table.header, len(table.header.names)
    lines = _Lines(islice(bounded_lines(stream), table.lines_taken, None), table.lines_taken)
    reader = csv.reader(
        lines, delimiter=table.delimiter, strict=True, skipinitialspace=table.padded
    )
    while True:
        number = lines.begin_row()
        try:
            cells = next(reader)
            if (
                len(lines.current) > 1
                and table.delimiter == "\t"
                and _are_rows(lines.current, width)
            ):
                raise csv.Error
        except StopIteration:
            return
        except (csv.Error, OverflowError):
            # A stray quote swallows the lines below it; give them back.
            line = lines.keep_first_only().rstrip("\n")
            cells = line.split("\t")
            if len(line) > wire.MAX_ROW_CHARACTERS:
                yield Row(number, {}, wire.ROW_TOO_LONG)
                continue
            if table.delimiter != "\t" or len(cells) != width:  # TSV need not quote
                yield Row(number, {}, "a quotation mark is not closed, or not doubled")
                continue
        if width == 1 and len(cells) > 1:
            cells = ["".join(lines.current).rstrip("\n")]  # a lone column has no delimiter
        if row := header.row(number, cells):
            yield row


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether the lines between two quotation marks are each a whole row, with an id or a date."""
    rows = [line.rstrip("\n").split("\t") for line in lines if line.strip()]
    return (
        width > 1
        and all(len(cells) == width for cells in rows)
        and any(all(map(_is_id_or_date, column)) for column in zip(*rows, strict=True))
    )


def _is_id_or_date(cell: str) -> bool:
    return len(cell) < 64 and bool(_ID_OR_DATE.fullmatch(cell))


def _steadiest_delimiter(start: str) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def agreeing_rows(delimiter: str) -> int:
        widths = Counter(len(cells) for cells in _first_rows(delimiter, start)[0] if cells[1:])
        return max(widths.values(), default=0)

    return max(reversed(_DELIMITERS), key=agreeing_rows)  # commas are the likeliest to be prose


def _first_rows(delimiter: str, start: str) -> tuple[list[Cells], list[int]]:
    """The rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True)
    found = [(cells, reader.line_num) for cells in islice(reader, headers.ROWS_SEARCHED)]
    return [cells for cells, _ in found], [end for _, end in found]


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
    def current(self) -> list[str]:
        return self._row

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
