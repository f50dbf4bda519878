"""Results in a file, which a later run can go on writing."""

import os
from collections.abc import Callable, Iterator, Sequence
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from unbarb.sinks.lock import WriterLock
from unbarb.sinks.paths import check_writable, refuse_to_overwrite
from unbarb.sinks.tables import Columns, write_csv, write_parquet
from unbarb_shared.errors import ConfigError, require
from unbarb_shared.records import Record
from unbarb_shared.transports.pipe import PipeOutbox

TableWriter = Callable[[Path, Columns, Iterator[dict[str, Any]], str], None]


class JsonLinesFile:
    """Opened at the first result, so a run that cannot start leaves an older file alone."""

    takes_text = True

    def __init__(self, path: Path, waiting_room: Path | None = None) -> None:
        self.output = path
        self.path = waiting_room or path
        """Where the lines go."""
        self.provenance = ""
        """What makes the results, as JSON, for a format that has a place for it."""
        self._lock = WriterLock(path) if path.is_file() or not path.exists() else None
        self.size = 0
        """The bytes that hold delivered results."""
        self._stream: IO[bytes] | None = None
        self._ends_at_size = False

    def keep(self, size: int) -> None:
        """Go on after the first `size` bytes: the results that an earlier run committed."""
        if size and (not self.path.exists() or self.path.stat().st_size < size):
            raise ConfigError(
                f"cannot resume: {self.path} has lost results; start over with --no-resume"
            )
        self.size = size

    def keep_whole_lines(self) -> None:
        """Go on at the end, less any half line that a crash left."""
        if self.path.is_file() and self.path.stat().st_size:
            with self.path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
                self.size = data.rfind(b"\n") + 1

    def deliver(self, records: Sequence[Record]) -> None:
        """Return once the records are on disk."""
        if self._stream is None:
            self._stream = self.path.open("ab", buffering=0)  # a buffer would keep a failed write
        if self.path.is_file() and not self._ends_at_size:
            self._stream.truncate(self.size)
        self._ends_at_size = False  # a full disk can leave half a line
        PipeOutbox(self._stream).deliver(records)
        if self.path.is_file():
            os.fsync(self._stream.fileno())
            self.size = os.fstat(self._stream.fileno()).st_size
        self._ends_at_size = True

    def close(self) -> None:
        """Complete the file, if it was ever opened, and let other runs have it."""
        try:
            if self._stream:
                self._stream.close()
                self._complete()
        finally:
            if self._lock:
                self._lock.release()

    def _complete(self) -> None:
        pass

    def finish(self) -> None:
        """No later run will go on with this file."""


class TableFile(JsonLinesFile):
    """A table needs its columns first, and any row can bring a new one, so rows wait on disk."""

    def __init__(self, path: Path, write: TableWriter) -> None:
        super().__init__(path, Path(f"{path}.partial"))
        self._write = write

    def keep_whole_lines(self) -> None:
        """A finished table has no waiting rows to go on from, and would be replaced."""
        if self.output.exists() and not self.path.exists():
            raise ConfigError(f"cannot add to the finished table {self.output}: name a new file")
        super().keep_whole_lines()

    def _complete(self) -> None:
        """Write the table, and put it in place whole."""
        os.truncate(self.path, self.size)  # a full disk may have left half a line
        unfinished = Path(f"{self.output}.new")
        self._write(unfinished, Columns(self._results()), self._results(), self.provenance)
        unfinished.replace(self.output)

    def finish(self) -> None:
        """Remove the rows that waited."""
        self.path.unlink(missing_ok=True)

    def _results(self) -> Iterator[dict[str, Any]]:
        with self.path.open("rb") as lines:
            yield from map(from_json, lines)


def open_file(name: str | Path, *, inputs: Sequence[str] = ()) -> JsonLinesFile:
    """The sink for a file, in the format that its ending names."""
    path = Path(name)
    check_writable(path, inputs)
    for helper in ("partial", "new", "lock"):
        refuse_to_overwrite(Path(f"{path}.{helper}"), inputs)
    ending = path.suffix.lower()
    if ending in (".jsonl", ".ndjson") or path.is_char_device():
        return JsonLinesFile(path)
    if ending == ".csv":
        return TableFile(path, write_csv)
    if ending == ".parquet":
        require("pyarrow", "parquet")
        return TableFile(path, write_parquet)
    raise ConfigError(f"cannot tell the format of {path}: end it in .jsonl, .csv or .parquet")
