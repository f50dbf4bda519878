"""The server's options."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from unbarb.pipeline.options import JobOptions, PipelineOptions
from unbarb.sinks.options import SinkOptions
from unbarb_shared.options import Options, Words, option, switch
from unbarb_shared.worker.options import WorkerOptions


class HttpOptions(Options):
    """Where the server listens, and whom it lets in."""

    panel = "HTTP"

    host: str = option(
        "127.0.0.1", "ADDRESS", "127.0.0.1 by default; any other needs UNBARB_API_KEYS."
    )
    port: int = option(8080, "PORT", "8080 by default.", ge=0, le=65535)
    api_keys: Words = Field(default=[], repr=False)  # no flag: other users can read a command line
    moderator_keys: Words = Field(default=[], repr=False)
    no_auth: bool = switch("Listen on any address with no keys.")
    public_url: str | None = option(None, "URL", "The address that clients use, if behind a proxy.")
    allow_origin: Words = option(
        [], "URL", "A web site whose pages may call the server; repeatable."
    )
    drop_unknown_attributes: bool = switch(
        "Leave out Perspective attributes that the model lacks, instead of refusing."
    )
    suggestions: Path | None = option(
        None, "FILE", "Keep suggestscore feedback here, as training data."
    )

    def moderators(self) -> list[tuple[str, str]]:
        """Each moderator's name and key."""
        entries = (entry.partition(":") for entry in self.moderator_keys)
        return [(name.strip(), key.strip()) for name, _, key in entries]

    @model_validator(mode="after")
    def _check_moderators(self) -> Self:
        if not all(name and key for name, key in self.moderators()):
            raise ValueError("moderator_keys: write each as NAME:KEY")
        keys = [key for _, key in self.moderators()]
        if len(set(keys).difference(self.api_keys)) < len(keys):
            raise ValueError("moderator_keys: a moderator's key must be nobody else's")
        return self

    @field_validator("public_url")
    @classmethod
    def _check_public_url(cls, url: str | None) -> str | None:
        with suppress(ValueError):
            if not url or (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname):
                return url
        raise ValueError("give a whole address, such as https://moderation.example")

    @field_validator("allow_origin")
    @classmethod
    def _as_browsers_send_them(cls, origins: list[str]) -> list[str]:
        origins = [origin.lower().removesuffix("/") for origin in origins]
        if not all(re.fullmatch(r"[a-z][\w+.-]*://[\w.:\[\]-]+", o, re.ASCII) for o in origins):
            raise ValueError("name a site with no path, such as https://forum.example")
        return [o.removesuffix(":443" if o.startswith("https:") else ":80") for o in origins]


class FeedOptions(SinkOptions, JobOptions, WorkerOptions):
    """What the live page follows, and where else its results go."""


class ServeOptions(HttpOptions, PipelineOptions, FeedOptions):
    """`unbarb serve`."""

    without_flag = frozenset(
        {*WorkerOptions.model_fields, "output", "json_output", "pretty", "scores_only", "record"}
    )
