"""Check that an output can be written, and that it is not also an input."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from unbarb_shared.errors import ConfigError


def check_writable(path: Path, inputs: Iterable[str]) -> None:
    """Find out before the work, not after it."""
    refuse_to_overwrite(path, inputs)
    if path.is_dir() or not path.parent.is_dir():
        raise ConfigError(f"cannot write {path}: give a file name in a folder that exists")


def refuse_to_overwrite(output: Path | int, inputs: Iterable[str]) -> None:
    """`output` is a path or a file descriptor."""
    for name in inputs:
        with suppress(OSError):  # a file that does not exist is not overwritten
            read = os.stat(0 if name == "-" else name.removeprefix("file:"))
            if stat.S_ISREG(read.st_mode) and os.path.samestat(read, os.stat(output)):
                raise ConfigError(f"the output is also an input ({name}): write to another file")
