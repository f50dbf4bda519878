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


def open_results(settings: Settings, inputs: Iterable[str], committed_bytes: int = 0) -> Outbox:
    """The outbox that the options ask for. Nothing is written before the first result."""
    path = settings.output
    if path is None or str(path) == "-":
        readable = settings.pretty or (sys.stdout.isatty() and not settings.json_output)
        return TerminalOutbox() if readable else standard_output(inputs)
    check_writable(path, [*inputs, str(settings.policy)])
    ending = path.suffix.lower()
    if ending in (".jsonl", ".ndjson") or path.is_char_device():
        return JsonLinesFile(path, committed_bytes)
    if ending == ".csv":
        return TableFile(path, write_csv, committed_bytes)
    if ending == ".parquet":
        require("pyarrow", "parquet")
        return TableFile(path, write_parquet, committed_bytes)
    raise ConfigError(f"cannot tell the format of {path}: end it in .jsonl, .csv or .parquet")


def check_writable(path: Path, inputs: Iterable[str]) -> None:
    """Find out before the work, not after it."""
    _refuse_to_overwrite(path, inputs)
    if path.is_dir() or not path.parent.is_dir():
        raise ConfigError(f"cannot write {path}: give a file name in a folder that exists")


def open_record(settings: Settings, inputs: Iterable[str], append: bool) -> Outbox | None:
    """Where `--record` saves the posts."""
    path = settings.record
    if path is None:
        return None
    _refuse_to_overwrite(path, inputs)
    if settings.output and path.resolve() == settings.output.resolve():
        raise ConfigError("--record and --output must be different files")
    return JsonLinesFile(path, path.stat().st_size if append and path.exists() else 0)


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
