"""Get from a file's bytes to its text, without holding the file in memory."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SAMPLE_BYTES = 1 << 18

DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, UnicodeError)
"""What reading a cut or corrupt stream raises."""

_REDDIT_DUMP_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": lambda stream: zstd.open(stream, options=_REDDIT_DUMP_WINDOW),
    b"\x50\x2a\x4d\x18": lambda stream: zstd.open(stream, options=_REDDIT_DUMP_WINDOW),
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_SPARE = "unbarb.spare"

# Bad bytes become a lone surrogate, which fails their own row and spares the rest.
codecs.register_error(_SPARE, lambda error: ("\udcff", error.end))


class _Salvaged(io.RawIOBase):
    """A decompressor that hands over all it has decoded before it raises."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self._damage: BaseException | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view, filled = memoryview(buffer), 0
        try:
            while not self._damage and (count := self._stream.readinto1(view[filled:])):
                filled += count
        except DAMAGE as damage:
            self._damage = damage
        if self._damage and not filled:
            raise self._damage
        return filled


def decompressed(stream: io.BufferedReader) -> io.BufferedReader:
    """`stream`, through whichever decompressor its first bytes call for."""
    for magic, decompress in _DECOMPRESSORS.items():
        if stream.peek().startswith(magic):
            return io.BufferedReader(_Salvaged(decompress(stream)), SAMPLE_BYTES)
    return stream


def decoded(stream: io.BufferedReader, encoding: str | None) -> tuple[str, io.TextIOWrapper]:
    """The start of the text, to judge its format by, and the whole of it as a stream."""
    sample = stream.peek()
    encoding = encoding or json.detect_encoding(sample)  # UTF-8, or else UTF-16 or UTF-32
    start = io.TextIOWrapper(io.BytesIO(sample), encoding, errors="replace").read()
    return start, io.TextIOWrapper(stream, encoding, errors=_SPARE)


@contextmanager
def seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """For formats whose index is at their end. A pipe is copied to a file first."""
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy
