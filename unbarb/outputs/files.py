"""Results in a file."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from unbarb.outputs.tables import Columns
from unbarb_shared.records import Record
from unbarb_shared.transports.pipe import PipeOutbox

TableWriter = Callable[[Path, Columns, Iterator[dict[str, Any]]], None]


class JsonLinesFile:
    """Opened at the first result, so a run that cannot start leaves an older file alone."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def _stream(self) -> IO[bytes]:
        return self._path.open("wb")

    def deliver(self, records: Sequence[Record]) -> None:
        """See `Outbox`."""
        PipeOutbox(self._stream).deliver(records)

    def close(self) -> None:
        """See `Outbox`."""
        if "_stream" in vars(self):
            self._stream.close()


class TableFile:
    """A table needs its columns first, and any row can bring a new one, so rows wait on disk."""

    def __init__(self, path: Path, write: TableWriter) -> None:
        self._path = path
        self._write = write
        self._columns = Columns()

    @cached_property
    def _spool(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._path.parent)

    def deliver(self, records: Sequence[Record]) -> None:
        """See `Outbox`."""
        PipeOutbox(self._spool).deliver(records)
        for record in records:
            self._columns.note(record)

    def close(self) -> None:
        """Write the table, and put it in place whole."""
        if "_spool" not in vars(self):
            return
        with self._spool, tempfile.TemporaryDirectory(dir=self._path.parent) as folder:
            self._spool.seek(0)
            unfinished = Path(folder, self._path.name)
            self._write(unfinished, self._columns, map(from_json, self._spool))
            os.replace(unfinished, self._path)
