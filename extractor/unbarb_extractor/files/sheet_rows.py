"""Excel and OpenDocument workbooks. A sheet is held in memory while it is read."""

import logging
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from unbarb_extractor.files import headers
from unbarb_extractor.files.columns import ColumnFinder
from unbarb_extractor.files.rows import Row, plain_value
from unbarb_extractor.files.streams import seekable

logger = logging.getLogger(__name__)

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_OUT_OF_RANGE = "a cell is formatted as a time, and its number is too large for one"


def read_workbook(
    stream: IO[bytes], columns: ColumnFinder, label: str, *, no_header: bool
) -> Iterator[Row]:
    """The rows of every sheet that has a text column. Raises ValueError if none has."""
    left_out: dict[str, str] = {}
    is_first = True
    for name, rows in _sheets(stream):
        first = list(islice(rows, headers.ROWS_SEARCHED))
        written = [[str(cell) for cell in cells or ()] for cells in first]
        if not any(map(headers.filled, written)):
            continue
        if no_header:
            header = headers.numbered_header(max(map(len, written)), columns)
        elif found := headers.find_header(written, columns):
            header = found
        else:
            left_out[name] = headers.why_no_header(written, columns)
            continue
        header.report_title(label)
        for number, cells in islice(enumerate(chain(first, rows), 1), header.rows_taken, None):
            row = Row(number, {}, _OUT_OF_RANGE) if cells is None else header.row(number, cells)
            if row:
                yield row if is_first else row._replace(sheet=name)
        is_first = False
    for name, problem in left_out.items():
        if is_first:
            raise ValueError(f"sheet {name!r}: {problem}")
        logger.warning("%s: left out the sheet %r, which has no text column", label, name)


def _sheets(stream: IO[bytes]) -> Iterator[tuple[str, Iterator[list[Any] | None]]]:
    try:
        with seekable(stream) as file, CalamineWorkbook.from_filelike(file) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.typ == SheetTypeEnum.WorkSheet:
                    cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                    yield sheet.name, _rows(cells.iter_rows())
    except CalamineError:
        raise ValueError(
            "not a text file, nor a workbook that can be opened; unpack an archive, and take the "
            "password off a workbook"
        ) from None


def _rows(rows: Iterator[list[Any]]) -> Iterator[list[Any] | None]:
    """None stands for a row that cannot be read."""
    while True:
        try:
            cells = next(rows)
        except StopIteration:
            return
        except OverflowError:
            yield None
        else:
            # One stray cell at the foot of a sheet puts a million blank rows before it.
            yield [] if cells.count("") == len(cells) else [_cell(cell) for cell in cells]


def _cell(value: Any) -> Any:
    """A sheet keeps every number as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else plain_value(value)
