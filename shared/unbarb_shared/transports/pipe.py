"""JSON Lines over a Unix pipe, or any other byte stream."""

from collections.abc import Iterator, Sequence
from typing import IO, AnyStr

from unbarb_shared import wire
from unbarb_shared.records import Record


def bounded_lines(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    """Each line; one that is past the row limit is cut just after it, so memory stays flat."""
    limit = wire.MAX_ROW_CHARACTERS + 1
    while line := stream.readline(limit):
        yield line
        while len(line) == limit and line[-1:] not in ("\n", b"\n"):
            line = stream.readline(limit)


def read_records(kind: type[wire.P], stream: IO[bytes]) -> Iterator[wire.P]:
    """The records that an earlier stage wrote."""
    for number, line in enumerate(bounded_lines(stream), 1):
        if line.isspace():
            continue
        try:
            yield wire.decode(kind, line, source="stdin", id=str(number))
        except ValueError as error:
            yield kind.failure(f"line {number}: {error}", source="stdin", id=str(number))


class PipeOutbox:
    """Writes whole lines, a batch at a time."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def deliver(self, records: Sequence[Record]) -> None:
        """Write and flush a line for each record."""
        unsent = memoryview(b"".join([wire.encode(record) + b"\n" for record in records]))
        while unsent:  # a signal cuts a write to an unbuffered stream short
            unsent = unsent[self._stream.write(unsent) :]
        self._stream.flush()

    def close(self) -> None:
        """The stream stays with whoever opened it."""
