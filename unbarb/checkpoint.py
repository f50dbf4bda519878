"""How far a run has come, saved after each delivery, so that another can go on from there."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, ValidationError

from unbarb_extractor.stage import Input
from unbarb_shared.errors import ConfigError
from unbarb_shared.settings import Settings

_CHOOSE_THE_POSTS = {
    "community", "keyword", "since", "until", "sample", "seed", "text_column", "id_column",
    "source", "scores_only", "kafka", "topic_prefix",
}  # fmt: skip


class State(BaseModel):
    """The state file."""

    version: Literal[1] = 1
    job: str
    """A digest of the inputs and filters. Cursors mean nothing to another job."""
    cursors: dict[int, str] = {}
    output_bytes: int = 0


class Checkpoint:
    """Files resume when asked to. Live sources resume unless asked not to."""

    def __init__(self, inputs: Sequence[Input], settings: Settings) -> None:
        self._live = any(input.live for input in inputs)
        resume = self._live if settings.resume is None else settings.resume
        names = [os.path.abspath(i.name) if os.path.exists(i.name) else i.name for i in inputs]
        described = repr(names) + settings.model_dump_json(include=_CHOOSE_THE_POSTS)
        job = hashlib.sha256(described.encode(errors="replace")).hexdigest()[:16]
        if "-" in names and settings.resume:
            raise ConfigError("standard input cannot be resumed")
        self._path = None if "-" in names else _state_path(settings, job, resume)
        self.state = (resume and self._load(job)) or State(job=job)

    def save(self, cursors: dict[int, str], output_bytes: int) -> None:
        """Replace the file in one step, so that a crash leaves the old state or the new."""
        self.state.cursors |= cursors
        self.state.output_bytes = output_bytes
        if self._path:
            unfinished = self._path.with_name(self._path.name + ".new")
            with unfinished.open("w", encoding="utf-8") as file:
                file.write(self.state.model_dump_json())
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(self._path)

    @property
    def lasting(self) -> bool:
        """Whether a later run goes on from this one even after it has ended well."""
        return self._live

    def discard(self) -> None:
        """Remove the state file."""
        if self._path:
            self._path.unlink(missing_ok=True)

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


def _state_path(settings: Settings, job: str, resume: bool) -> Path | None:
    if settings.state:
        return settings.state
    if settings.output and str(settings.output) != "-" and not settings.output.is_char_device():
        return settings.output.with_name(settings.output.name + ".state")
    if resume or settings.resume is False:
        return platformdirs.user_state_path("unbarb", ensure_exists=True) / f"{job}.json"
    return None
