"""Read the user's inputs, one after another."""

import os
from collections.abc import Iterator, Sequence

from unbarb_shared.errors import ConfigError, InputError
from unbarb_shared.plugins import Source, load_plugin
from unbarb_shared.records import Post
from unbarb_shared.settings import Settings

_FILE_SETTINGS = {"format", "encoding", "text_column", "id_column"}


class Extractor:
    """The posts of several inputs. Each is a file, `-`, or a source plugin."""

    def __init__(self, inputs: Sequence[str], settings: Settings) -> None:
        self._sources = [_open_source(name, settings) for name in inputs]
        self._weights = [os.path.getsize(n) + 1 if os.path.isfile(n) else 1 for n in inputs]
        self._source_name = settings.source
        self._current = 0

    def __iter__(self) -> Iterator[Post]:
        for self._current, source in enumerate(self._sources):  # noqa: B020
            for post in source.read(None):
                if not isinstance(post, Post):
                    raise ConfigError(f"source {type(source).__name__} must yield unbarb.Post")
                if self._source_name:
                    post.source = self._source_name
                yield post

    def progress(self) -> float | None:
        """The share of the input read so far, where that can be known."""
        share = getattr(self._sources[self._current], "progress", lambda: None)()
        if share is None:
            return None
        done = sum(self._weights[: self._current]) + share * self._weights[self._current]
        return float(done / sum(self._weights))


def _open_source(name: str, settings: Settings) -> Source:
    if name == "-" or os.path.exists(name):
        options = settings.model_dump(include=_FILE_SETTINGS, exclude_none=True)
        source = load_plugin("source", f"file:{name}", options)
    elif ":" in name[2:] or name.startswith("x:"):  # not a Windows drive
        source = load_plugin("source", name, settings.source_options)
    else:
        raise InputError(f"{name}: no such file")
    if not isinstance(source, Source):
        raise ConfigError(f"source '{name}' has no read(cursor) method")
    return source
