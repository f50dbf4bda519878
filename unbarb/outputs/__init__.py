"""Where results go: standard output, the terminal or a file."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from unbarb.outputs.files import JsonLinesFile, TableFile
from unbarb.outputs.tables import write_csv, write_parquet
from unbarb.outputs.terminal import TerminalOutbox
from unbarb_shared.errors import ConfigError, require
from unbarb_shared.settings import Settings
from unbarb_shared.transports.pipe import PipeOutbox
from unbarb_shared.worker import Outbox


def open_results(settings: Settings, inputs: Iterable[str]) -> Outbox:
    """The outbox that the options ask for. Nothing is written before the first result."""
    path = settings.output
    if path is None or str(path) == "-":
        readable = settings.pretty or (sys.stdout.isatty() and not settings.json_output)
        return TerminalOutbox() if readable else standard_output(inputs)
    _refuse_to_overwrite(path, [*inputs, str(settings.policy)])
    if path.is_dir() or not path.parent.is_dir():
        raise ConfigError(f"cannot write {path}: give a file name in a folder that exists")
    ending = path.suffix.lower()
    if ending in (".jsonl", ".ndjson") or path.is_char_device():
        return JsonLinesFile(path)
    if ending == ".csv":
        return TableFile(path, write_csv)
    if ending == ".parquet":
        require("pyarrow", "parquet")
        return TableFile(path, write_parquet)
    raise ConfigError(f"cannot tell the format of {path}: end it in .jsonl, .csv or .parquet")


def standard_output(inputs: Iterable[str] = ()) -> PipeOutbox:
    """JSON Lines on standard output, which `>>` may have pointed at an input."""
    _refuse_to_overwrite(sys.stdout.fileno(), inputs)
    return PipeOutbox(sys.stdout.buffer)


def _refuse_to_overwrite(output: Path | int, inputs: Iterable[str]) -> None:
    for name in inputs:
        with suppress(OSError):  # a file that does not exist is not overwritten
            read = os.stat(0 if name == "-" else name.removeprefix("file:"))
            if stat.S_ISREG(read.st_mode) and os.path.samestat(read, os.stat(output)):
                raise ConfigError(f"the output is also an input ({name}): write to another file")
