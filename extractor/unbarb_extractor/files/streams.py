"""Get from a file's bytes to its text, without holding the file in memory."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable
from typing import IO, Any

from charset_normalizer import from_bytes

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
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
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
    if encoding is None:
        whole = sample
        while len(whole) >= 4096 and (len(whole) % 4 or whole[-1] >= 0x80):
            whole = whole[:-1]  # the sample may end in the middle of a character
        match = from_bytes(whole, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
        encoding = match.encoding if match else "utf_8"
    if codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"
    start = io.TextIOWrapper(io.BytesIO(sample), encoding, errors="replace").read()
    return start, io.TextIOWrapper(stream, encoding, errors=_SPARE)
