"""The source for a file or standard input."""

import codecs
import hashlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from unbarb_extractor.files import parquet_rows, streams
from unbarb_extractor.files.columns import ColumnFinder
from unbarb_extractor.files.cursors import after_cursor
from unbarb_extractor.files.json_rows import ARCHIVE_OPENING, read_json, read_json_lines
from unbarb_extractor.files.posts import PostMaker
from unbarb_extractor.files.rows import UNDECODABLE, Row, undecodable
from unbarb_extractor.files.table_rows import find_header, likely_names, read_table
from unbarb_extractor.files.x_archive import with_long_texts
from unbarb_extractor.options import InputFormat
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
_SPANS_LINES = re.compile(
    r'\s*(?:\[|\{[ \t]*\n\s*"|\{\s*"(?!data")[^"]*"\s*:\s*\[\s*\{(?!.*\n\s*\{))'
)
_ARCHIVE_NAME = re.compile(r"tweets?(?:-part\d+)?\.js")
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"\x89PNG", b"SQLite format")


def is_readable_name(path: Path) -> bool:
    """Whether a file found in a folder is one to read, judged by its path within the folder."""
    name = path.name.lower()
    known = _COMPRESSED.search(name) or path.suffix.lower() in (*_FORMATS, ".txt")
    hidden = any(part.startswith((".", "_")) for part in path.parts)
    return bool(known or _ARCHIVE_NAME.fullmatch(name)) and not hidden


class FileSource:
    """Reads JSON Lines, JSON, CSV, TSV, Parquet or plain text, compressed or not."""

    def __init__(
        self,
        path: str | Path,
        *,
        format: InputFormat | None = None,
        encoding: str | None = None,
        text_column: str | None = None,
        id_column: str | None = None,
    ) -> None:
        self._path = None if str(path) == "-" else Path(path)
        self._label = str(path) if self._path else "standard input"
        ending = Path(_COMPRESSED.sub("", str(path))).suffix.lower()
        self._format = format or _FORMATS.get(ending)
        try:
            self._encoding = encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ConfigError(f"no encoding is named '{encoding}'") from None
        self._columns = ColumnFinder(text_column, id_column)
        self._unit = "line"
        self._share: float | None = None
        self._file: io.FileIO | None = None

    def read(self, cursor: str | None = None) -> Iterator[Post]:
        """See `Source`. The cursor counts the posts read, and has their checksum."""
        with self.rows() as rows:
            maker = PostMaker(self._name(), self._columns, self._unit)
            yield from after_cursor(maker.posts(rows), cursor)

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
        if stream.peek().startswith(_NOT_TEXT):
            raise ValueError("not a text file; export a spreadsheet as CSV, and unpack an archive")
        start, text = streams.decoded(stream, self._encoding)
        if self._format == "text" or not start.strip():
            return _read_lines(text)
        if ARCHIVE_OPENING.match(start):
            return with_long_texts(read_json(text), self._path)
        if self._format in ("json", "jsonl") or (
            not self._format and _LOOKS_LIKE_JSON.match(start)
        ):
            spans_lines = self._format != "jsonl" and _SPANS_LINES.match(start)
            return read_json(text) if spans_lines else read_json_lines(text)
        header = find_header(start, self._columns)
        if header and (self._format or self._columns.text_column or header.heads_a_table):
            return read_table(text, header)
        if self._format or self._columns.text_column:
            raise ValueError(self._columns.no_text_among(likely_names(start)))
        return _read_lines(text)


def _read_lines(stream: IO[str]) -> Iterator[Row]:
    for number, line in enumerate(bounded_lines(stream), 1):
        if undecodable(line):
            yield Row(number, {}, UNDECODABLE)
        elif not line.isspace():
            yield Row(number, {"text": line.removesuffix("\n")})
