"""Parquet, a batch at a time."""

from collections.abc import Callable, Iterator
from typing import IO

from unbarb_extractor.files.rows import Row, plain_value
from unbarb_extractor.files.streams import seekable
from unbarb_shared.errors import require

MAGIC = b"PAR1"
_BATCH_ROWS = 1024


def read_parquet(stream: IO[bytes], on_progress: Callable[[float], None]) -> Iterator[Row]:
    """A row for each record, with values as JSON would hold them."""
    parquet = require("pyarrow.parquet", "parquet")
    with seekable(stream) as stream:
        file = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        number = 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            for record in batch.to_pylist():
                number += 1
                yield Row(number, {name: plain_value(value) for name, value in record.items()})
            on_progress(number / file.metadata.num_rows)
