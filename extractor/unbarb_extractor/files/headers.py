"""Find a table's heading row among its first rows."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from unbarb_extractor.files.columns import ColumnFinder, is_number, is_usual, numbered, simplify
from unbarb_extractor.files.rows import UNDECODABLE, Row, undecodable
from unbarb_shared.records import well_formed

logger = logging.getLogger(__name__)

ROWS_SEARCHED = 50

Cells = list[str]


class Header(NamedTuple):
    """A table's headings."""

    names: list[str]
    text_index: int
    rows_taken: int
    """The rows that come before the first post."""
    row_index: int = 0
    title_rows: int = 0
    """The rows above the headings that are not blank."""
    heads_a_table: bool = True
    """Whether the rows below agree with it, for input that may just as well be plain text."""

    def row(self, line: int, cells: Sequence[Any]) -> Row | None:
        """None for a blank row, and for the headings again, as in files that were joined."""
        names = self.names
        written = [cell for cell in cells if isinstance(cell, str)]
        if len(written) == len(cells) and not filled(written):
            return None
        if len(names) > 1 and cells == names:
            return None
        if any(map(undecodable, written)):
            return Row(line, dict(zip(names, map(well_formed, written), strict=False)), UNDECODABLE)
        fields: dict[str, Any] = dict(zip(names, cells, strict=False))
        if any(str(cell).strip() for cell in cells[len(names) :]):
            fields["extra_cells"] = cells[len(names) :]
        if "extra_cells" in fields or len(cells) <= self.text_index:
            return Row(line, fields, f"{len(cells)} cells under {len(names)} headings")
        return Row(line, fields)

    def report_title(self, label: str) -> None:
        """Rows that were left out are never left out in silence."""
        if self.title_rows:
            logger.warning(
                "%s: took %s row(s) above the header for a title; --no-header reads every row",
                label,
                self.title_rows,
            )


def find_header(rows: list[Cells], columns: ColumnFinder) -> Header | None:
    """The first row that names a text column, below nothing but titles and notes."""
    lone, widest_above, titles = None, 0, 0
    for number, cells in enumerate(rows):
        width = filled(cells)
        if width >= widest_above and _could_head(cells, columns, is_first=not titles):
            header = _header(rows, number, columns)._replace(title_rows=titles)
            # A row as wide as those just above it is one of their table, and not its header.
            stands_out = width > widest_above or not filled(rows[number - 1])
            if width > 1 and stands_out and (not lone or header.heads_a_table):
                return header
            if width == 1:
                lone = lone or header  # one cell may be a heading, or a title such as "Comments"
        widest_above = max(widest_above, width)
        titles += bool(width) and not cells[0].startswith("sep=")
    return lone


def numbered_header(width: int, columns: ColumnFinder) -> Header:
    """For a table that has no headings. Raises ValueError."""
    names = [numbered(number) for number in range(1, width + 1)]
    if missing := [name for name in columns.text_columns if name not in names]:
        raise ValueError(
            f"no column is {missing[0]!r}: name one of 1 to {len(names)} by its number"
        )
    return Header(names, names.index(columns.text_columns[0]), rows_taken=0)


def why_no_header(rows: list[Cells], columns: ColumnFinder) -> str:
    """What to tell the user. It shows the widest of the first rows only if that is no post."""
    number = max(range(len(rows[:5])), key=lambda n: filled(rows[n]), default=0)
    cells, below = (*rows[number : number + 2], [], [])[:2]
    if filled(cells) > 1 and not any(map(is_number, cells)):
        record = dict.fromkeys(cell.strip() for cell in cells if cell.strip())
        problem = columns.no_text_among(record, are_headings=any(map(is_number, below)))
    else:
        problem = columns.no_text_among({}).rpartition(";")[0]
    return f"{problem}. For a file with no header, give --no-header --text-column NUMBER"


def filled(cells: Cells) -> int:
    """How many cells are not blank."""
    return sum(1 for cell in cells if cell.strip())


def _could_head(cells: Cells, columns: ColumnFinder, is_first: bool) -> bool:
    """Headings may be years, but a row that starts with a number or follows others is data."""
    numbers = any(map(is_number, cells[:1] if is_first else cells))
    return any(map(columns.names_text, cells)) and (not numbers or sum(map(is_usual, cells)) > 1)


def _header(rows: list[Cells], number: int, columns: ColumnFinder) -> Header:
    cells, below = rows[number], [row for row in rows[number + 1 :] if filled(row)]
    agrees = len(cells) > 1 and sum(len(row) == len(cells) for row in below) * 2 > len(below)
    text_index = [*map(columns.names_text, cells)].index(True)
    taken = number + 1 + _further_headings(cells, rows[number + 1 : number + 3])
    return Header(_distinct(cells, below), text_index, taken, number, heads_a_table=agrees)


def _further_headings(headings: Cells, below: list[Cells]) -> int:
    """Qualtrics adds a row of questions, and in CSV a row of its own ids."""
    for count, cells in enumerate(below, 1):
        if cells and cells[0].startswith('{"ImportId"'):
            return count
    pairs = zip(headings, below[0] if below else [], strict=False)
    return int(sum(simplify(a) == simplify(b) != "" for a, b in pairs if not is_number(a)) > 1)


def _distinct(cells: Cells, below: list[Cells]) -> list[str]:
    """Every column keeps its values, even with a blank or repeated heading."""
    names: dict[str, None] = {}
    if not cells[-1].strip() and not any(filled(row[len(cells) - 1 :]) for row in below):
        cells = cells[:-1]  # each line ends in a delimiter
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or numbered(number)
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)
