"""Results in a file, which a later run can go on writing."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from unbarb.outputs.tables import Columns
from unbarb_shared.errors import ConfigError
from unbarb_shared.records import Record
from unbarb_shared.transports.pipe import PipeOutbox

TableWriter = Callable[[Path, Columns, Iterator[dict[str, Any]]], None]


class JsonLinesFile:
    """Opened at the first result, so a run that cannot start leaves an older file alone.

    It keeps the first `size` bytes: the results that an earlier run committed.
    """

    def __init__(self, path: Path, size: int = 0) -> None:
        if size and (not path.exists() or path.stat().st_size < size):
            raise ConfigError(
                f"cannot resume: {path} has lost results; start over with --no-resume"
            )
        self.size = size
        self._path = path
        self._stream: IO[bytes] | None = None

    def deliver(self, records: Sequence[Record]) -> None:
        """See `Outbox`."""
        if self._stream is None:
            self._stream = self._path.open("ab")
            if self._path.is_file():
                self._stream.truncate(self.size)
        PipeOutbox(self._stream).deliver(records)
        if self._path.is_file():
            os.fsync(self._stream.fileno())
            self.size = os.fstat(self._stream.fileno()).st_size

    def close(self) -> None:
        """See `Outbox`."""
        if self._stream:
            self._stream.close()

    def finish(self) -> None:
        """No later run will go on with this file."""


class TableFile(JsonLinesFile):
    """A table needs its columns first, and any row can bring a new one, so rows wait on disk."""

    def __init__(self, path: Path, write: TableWriter, size: int = 0) -> None:
        super().__init__(path.with_name(path.name + ".partial"), size)
        self._table = path
        self._write = write

    def close(self) -> None:
        """Write the table, and put it in place whole."""
        super().close()
        if self._stream:
            os.truncate(self._path, self.size)  # a full disk may have left half a line
            unfinished = self._table.with_name(self._table.name + ".new")
            self._write(unfinished, Columns(self._results()), self._results())
            unfinished.replace(self._table)

    def finish(self) -> None:
        """See `JsonLinesFile`."""
        self._path.unlink(missing_ok=True)

    def _results(self) -> Iterator[dict[str, Any]]:
        with self._path.open("rb") as lines:
            yield from map(from_json, lines)
