"""The source for a file or standard input."""

import codecs
import hashlib
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from unbarb_extractor.dates import DateOrder
from unbarb_extractor.files import parquet_rows, sheet_rows, streams
from unbarb_extractor.files.columns import ColumnFinder, numbered
from unbarb_extractor.files.cursors import after_cursor
from unbarb_extractor.files.json_rows import (
    ARCHIVE_OPENING,
    is_json_lines,
    read_json,
    read_json_lines,
)
from unbarb_extractor.files.layouts import Layouts
from unbarb_extractor.files.posts import PostMaker
from unbarb_extractor.files.rows import UNDECODABLE, Row, undecodable
from unbarb_extractor.files.table_rows import (
    find_table,
    read_table,
    table_without_header,
    why_no_table,
)
from unbarb_extractor.files.x_archive import with_long_texts
from unbarb_extractor.options import InputFormat
from unbarb_extractor.platforms.bluesky import with_deleted_accounts
from unbarb_extractor.platforms.exports import WITHOUT_POSTS
from unbarb_shared.errors import ConfigError, InputError
from unbarb_shared.records import Post, well_formed
from unbarb_shared.transports.pipe import bounded_lines

_FORMATS = {
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "csv",
    ".parquet": "parquet",
}
_COMPRESSED = re.compile(r"\.(?:gz|zst|zstd|bz2|xz)$", re.IGNORECASE)
_LOOKS_LIKE_JSON = re.compile(r'\s*(?:\[\s*(?:\{\s*"|"|\]\s*$|$)|\{\s*(?:"|$))')
_MARKUP = re.compile(r"\s*(?:<\?xml|<!doctype|<html|\{\\rtf)", re.IGNORECASE)
_NOT_WRITING = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\ue000-\uf8ff]")
_ARCHIVE_NAME = re.compile(r"tweets?(?:-part\d+)?\.js")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def readable_files(folder: Path) -> Iterator[Path]:
    """The files to read in a folder and below it, by their paths within it."""
    for parent, _, names in os.walk(folder):
        here = Path(parent)
        without_posts = {
            name
            for signs, companions in WITHOUT_POSTS.items()
            if signs[0] in names and all(any(here.glob(sign)) for sign in signs)
            for name in companions.split()
        }
        paths = (here / name for name in names if name not in without_posts)
        yield from filter(_is_readable, (p.relative_to(folder) for p in paths if p.is_file()))


def _is_readable(path: Path) -> bool:
    name = path.name.lower()
    known = _COMPRESSED.search(name) or path.suffix.lower() in (*_FORMATS, *_WORKBOOKS, ".txt")
    hidden = any(part.startswith((".", "_", "~$")) for part in path.parts)
    return bool(known or _ARCHIVE_NAME.fullmatch(name)) and not hidden


class FileSource:
    """Reads JSON Lines, JSON, CSV, TSV, Parquet, Excel or plain text, compressed or not."""

    def __init__(
        self,
        path: str | Path,
        *,
        format: InputFormat | None = None,
        encoding: str | None = None,
        text_column: str | Sequence[str] | None = None,
        id_column: str | None = None,
        distinct_ids: bool = False,
        date_column: str | None = None,
        author_column: str | None = None,
        community_column: str | None = None,
        date_order: DateOrder | None = None,
        no_header: bool = False,
    ) -> None:
        self._path = None if str(path) == "-" else Path(path)
        self._label = str(path) if self._path else "standard input"
        ending = Path(_COMPRESSED.sub("", str(path))).suffix.lower()
        self._format = format or _FORMATS.get(ending)
        try:
            self._encoding = encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ConfigError(f"no encoding is named '{encoding}'") from None
        if self._encoding == "utf-8":
            self._encoding = "utf-8-sig"
        texts = [text_column] if isinstance(text_column, str) else list(text_column or ())
        others = [id_column, date_column, author_column, community_column]
        if no_header:
            if not texts:
                raise ConfigError("with --no-header, name the text by number: --text-column 1")
            texts = [numbered(name) for name in texts]
            others = [name and numbered(name) for name in others]
        self._columns = ColumnFinder(tuple(dict.fromkeys(texts)), *others)
        self._date_order = date_order
        self._no_header = no_header
        self._distinct_ids = distinct_ids
        self._unit = "line"
        self._share: float | None = None
        self._file: io.FileIO | None = None

    def read(self, cursor: str | None = None) -> Iterator[Post]:
        """See `Source`. The cursor counts the posts read, and has their checksum."""
        with self.rows() as rows:
            layouts = Layouts(self._columns, self._date_order, self._label)
            folder = well_formed(self._path.resolve().parent.name) if self._path else ""
            maker = PostMaker(self._name(), layouts, self._unit, folder, self._distinct_ids)
            yield from after_cursor(with_deleted_accounts(maker.posts(rows)), cursor)

    @contextmanager
    def rows(self) -> Iterator[Iterator[Row]]:
        """The rows as they stand. A table's header is the row that names the text column."""
        try:
            # Not sys.stdin: a thread blocked on that would hang the interpreter's exit.
            with io.FileIO(self._path or 0, closefd=bool(self._path)) as self._file:
                stream = streams.decompressed(io.BufferedReader(self._file, streams.SAMPLE_BYTES))
                if self._format == "parquet" or stream.peek()[:4] == parquet_rows.MAGIC:
                    self._unit = "row"
                    yield parquet_rows.read_parquet(stream, self._set_share)
                elif stream.peek().startswith(sheet_rows.MAGIC):
                    self._unit = "row"
                    yield sheet_rows.read_workbook(
                        stream, self._columns, self._label, no_header=self._no_header
                    )
                else:
                    yield self._text_rows(stream)
        except (ValueError, *streams.DAMAGE) as error:
            problem = getattr(error, "strerror", None) or error
            raise InputError(f"{self._label}: {problem}") from None

    def progress(self) -> float | None:
        """The share of the file read so far; None for a pipe."""
        if self._share is not None or self._file is None:
            return self._share
        try:
            return self._file.tell() / os.fstat(self._file.fileno()).st_size
        except (OSError, ValueError, ZeroDivisionError):
            return 1.0 if self._file.closed else None

    def _set_share(self, share: float) -> None:
        self._share = share

    def _name(self) -> str:
        """The file's name, and a digest of its path: files in two folders may share a name."""
        if self._path is None:
            return "stdin"
        digest = hashlib.sha256(os.fsencode(self._path.resolve())).hexdigest()[:8]
        return f"{well_formed(self._path.name)}~{digest}"

    def _text_rows(self, stream: io.BufferedReader) -> Iterator[Row]:
        start, text = streams.decoded(stream, self._encoding)
        if _is_binary(start):
            raise ValueError(
                "not a text file, a workbook or Parquet; unpack an archive, and name the encoding "
                "of a text that is not Unicode with --encoding"
            )
        if self._format == "text" or not start.strip():
            return _read_lines(text)
        if ARCHIVE_OPENING.match(start):
            return with_long_texts(read_json(text), self._path)
        if self._format in ("json", "jsonl") or (
            not self._format and _LOOKS_LIKE_JSON.match(start)
        ):
            by_line = self._format == "jsonl" or is_json_lines(start)
            return read_json_lines(text) if by_line else read_json(text)
        if _MARKUP.match(start):
            raise ValueError("HTML, XML and RTF are not read: export the posts as JSON or CSV")
        return self._table_or_lines(start, text)

    def _table_or_lines(self, start: str, text: IO[str]) -> Iterator[Row]:
        if self._no_header:
            return read_table(text, table_without_header(start, self._columns))
        is_table = self._format or self._columns.text_columns
        table = find_table(start, self._columns)
        if table and (is_table or table.is_surely_one):
            table.header.report_title(self._label)
            return read_table(text, table)
        if is_table:
            raise ValueError(why_no_table(start, self._columns))
        return _read_lines(text)


def _is_binary(start: str) -> bool:
    """A few odd characters are only an odd post."""
    return (
        start.startswith("%PDF-")
        or len(_NOT_WRITING.findall(start)) > 2 + len(start) // 50
        or start.count("\ufffd") > 2 + len(start) // 4
    )


def _read_lines(stream: IO[str]) -> Iterator[Row]:
    for number, line in enumerate(bounded_lines(stream), 1):
        if undecodable(line):
            yield Row(number, {}, UNDECODABLE)
        elif not line.isspace():
            yield Row(number, {"text": line.removesuffix("\n")})
