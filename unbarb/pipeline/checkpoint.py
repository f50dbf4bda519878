"""How far a run has come, saved after each delivery, so that another can go on from there."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

import platformdirs
from pydantic import BaseModel, ValidationError, model_validator
from pydantic_core import to_json

from unbarb.pipeline.options import JobOptions
from unbarb.pipeline.provenance import Provenance
from unbarb.sinks.group import OUTPUT
from unbarb.sinks.lock import WriterLock
from unbarb.sinks.paths import check_writable
from unbarb_extractor.stage import Input
from unbarb_shared.errors import ConfigError

logger = logging.getLogger(__name__)

_JOB_OPTIONS = (
    "source", "text_column", "id_column", "community", "keyword", "since", "until", "sample",
    "seed", "scores_only", "kafka", "topic_prefix",
)  # fmt: skip
"""With the inputs, these identify a job. Any change, even of order, orphans stored state files."""
_LATER_JOB_OPTIONS = {
    "date_column",
    "author_column",
    "community_column",
    "date_order",
    "no_header",
    "topic_options",
}


class State(BaseModel):
    """The state file."""

    version: Literal[3] = 3
    job: str
    """A digest of the inputs and filters. Cursors mean nothing to another job."""
    cursors: dict[int, str] = {}
    file_sizes: dict[str, int] = {}
    """For each sink that is a file, the bytes that belong to the posts before the cursors."""
    finished: dict[int, str] = {}
    """The stamp of each input that was read to its end. It is read again if that changes."""
    judged_by: Provenance | None = None

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, stored: Any) -> Any:
        if isinstance(stored, dict) and stored.get("version") == 1:
            stored = stored | {"version": 2, "file_sizes": {OUTPUT: stored.get("output_bytes", 0)}}
        if isinstance(stored, dict) and stored.get("version") == 2:
            return stored | {"version": 3}
        return stored


def holds_state(path: Path) -> bool:
    """Whether a file is empty or a state file, of any version, and so may be written over."""
    with path.open("rb") as file:
        start = file.read(64)
    return not start or bool(re.match(rb'\{\s*"version":\s*\d+,\s*"job":', start))


class Bookmark(Protocol):
    """Keeps one short position at the destination."""

    def read(self) -> str: ...
    def write(self, position: str) -> None: ...
    def discard(self) -> None: ...


class Checkpoint:
    """Files resume when asked to. Live sources resume unless asked not to.

    In the user's state folder, each `destination` has its own position in the same inputs.
    """

    def __init__(
        self, inputs: Sequence[Input], options: JobOptions, output: Path | None, destination: str
    ) -> None:
        is_live = any(input.live for input in inputs)
        resume = is_live if options.resume is None else options.resume
        names = [os.path.abspath(i.name) if os.path.exists(i.name) else i.name for i in inputs]
        job = _job_digest(names, options)
        if "-" in names and options.resume:
            raise ConfigError("standard input cannot be resumed")
        name = f"{job}-{_digest(destination)}" if destination else job
        self._path = None if "-" in names else _state_path(options, output, name, resume)
        if self._path:
            _check_state_path(self._path, names)
        # Beside an output, the output's own lock serves.
        needs_lock = self._path != _beside(output)
        self._lock = WriterLock(self._path) if self._path and needs_lock else None
        self._bookmark: Bookmark | None = None
        self._starts_over = options.resume is False
        self._inputs = inputs
        self._is_live = is_live
        self.state = (resume and self._load(job)) or State(job=job)

    @property
    def is_kept(self) -> bool:
        """Whether a later run could go on from here."""
        return bool(self._path or self._bookmark)

    def keep_at_destination(self, open_bookmark: Callable[[str], Bookmark]) -> None:
        """With no position in a state file, finish what a stopped run began on these very files.

        Starting over would show again each post that the run had already deleted.
        """
        stamps = [input.stamp for input in self._inputs]
        if self.state.cursors or not all(stamps):
            return
        bookmark = open_bookmark(_digest(self.state.job + repr(stamps)))
        if not self._starts_over and (position := bookmark.read()):
            logger.info("Going on where an earlier run stopped; --no-resume starts over.")
            number, _, cursor = position.partition(" ")
            self.save({int(number): cursor}, {})
        if self._path:
            bookmark.discard()  # the file keeps the position from here on
        else:
            self._bookmark = bookmark

    def judge_by(self, provenance: Provenance) -> None:
        """Refuse to finish a file by other rules than it began with. A live feed outlasts many."""
        before, self.state.judged_by = self.state.judged_by, provenance
        for part in ("model", "policy", "thresholds"):
            if before and not self._is_live and getattr(before, part) != getattr(provenance, part):
                raise ConfigError(
                    f"cannot resume: the {part} changed since the run began with {before.model}; "
                    "go on with the same, or start over with --no-resume"
                )

    def save(self, cursors: dict[int, str], file_sizes: dict[str, int]) -> None:
        """Replace the file in one step, so that a crash leaves the old state or the new."""
        self.state.cursors |= cursors
        self.state.file_sizes |= file_sizes
        reached = max((n for n in cursors if not self._inputs[n].live), default=0)
        self.state.finished |= {n: self._inputs[n].stamp for n in range(reached)}
        if self._bookmark and cursors:
            self._bookmark.write(f"{reached} {cursors[reached]}")
        if self._path:
            unfinished = self._path.with_name(self._path.name + ".new")
            with unfinished.open("w", encoding="utf-8") as file:
                file.write(self.state.model_dump_json())
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(self._path)

    def discard(self) -> None:
        """Remove the state file."""
        if self._path:
            self._path.unlink(missing_ok=True)

    def discard_bookmark(self) -> None:
        """A later run on these files is then a replay that its user wants."""
        if self._bookmark:
            self._bookmark.discard()

    def _load(self, job: str) -> State | None:
        if not self._path or not self._path.exists():
            return None
        try:
            state = State.model_validate_json(self._path.read_bytes())
        except ValidationError:
            raise ConfigError(f"{self._path} is not a state file that this version reads") from None
        if state.job != job:
            problem = "is for other inputs or filters: use the same ones, or --no-resume"
            raise ConfigError(f"{self._path} {problem}")
        return state


def _job_digest(names: list[str], options: JobOptions) -> str:
    chosen = {name: getattr(options, name) for name in _JOB_OPTIONS}
    # These keep the digest of a job that an earlier version could run as it was.
    if len(options.text_column) < 2:
        chosen["text_column"] = next(iter(options.text_column), None)
    chosen |= options.model_dump(include=_LATER_JOB_OPTIONS, exclude_defaults=True)
    return _digest(repr(names) + to_json(chosen).decode())


def _digest(described: str) -> str:
    return hashlib.sha256(described.encode(errors="replace")).hexdigest()[:16]


def _check_state_path(path: Path, inputs: list[str]) -> None:
    check_writable(path, inputs)
    if path.exists() and not (path.is_file() and holds_state(path)):
        raise ConfigError(f"{path} is not a state file: name a new file with --state")


def _beside(output: Path | None) -> Path | None:
    if output and str(output) != "-" and not output.is_char_device():
        return output.with_name(output.name + ".state")
    return None


def _state_path(options: JobOptions, output: Path | None, name: str, resume: bool) -> Path | None:
    if path := options.state or _beside(output):
        return path
    if resume or options.resume is False:
        return platformdirs.user_state_path("unbarb", ensure_exists=True) / f"{name}.json"
    return None
