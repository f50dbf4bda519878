"""Read the user's inputs: files one after another, and live sources side by side."""

import glob
import logging
import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from unbarb_extractor.files import FileSource, readable_files
from unbarb_extractor.filters import FilterWatch, post_filter
from unbarb_extractor.options import FileOptions, InputOptions
from unbarb_extractor.platforms.bluesky import with_deleted_accounts
from unbarb_shared.errors import ConfigError, InputError
from unbarb_shared.plugins import Source, load_plugin, naming_the_plugin
from unbarb_shared.records import Post

logger = logging.getLogger(__name__)

_POSTS_TO_FIND_A_DATE = 100


class Input(NamedTuple):
    """One file or source. `size` weighs it in the progress."""

    name: str
    source: Source
    size: int
    stamp: str = ""
    """Changes when the file does."""

    @property
    def live(self) -> bool:
        return bool(getattr(self.source, "live", False))


class Extractor:
    """The posts of several inputs. Each is a file, a folder, a glob, `-`, or a source plugin."""

    def __init__(
        self, inputs: Sequence[str], options: InputOptions, leave_out: Collection[Path] = ()
    ) -> None:
        self.inputs = [_open(name, options) for name in expand(inputs, leave_out)]
        self._options = options
        self._keeps = post_filter(options)
        self._bytes_done = 0
        self._current: Input | None = None

    def streams(
        self, cursors: Mapping[int, str], finished: Mapping[int, str] | None = None
    ) -> list[Iterator[Post]]:
        """Iterators to read at the same time, each from the cursor saved for its input's number.

        An input that still has its stamp in `finished` is not opened.
        """
        live = [number for number, input in enumerate(self.inputs) if input.live]
        return [
            # Each file does this for its own posts, also when resumed. This is for earlier files'.
            with_deleted_accounts(self._in_turn(cursors, finished or {})),
            *(self._read(n, cursors.get(n)) for n in live),
        ]

    @staticmethod
    def cursors(posts: Sequence[Post]) -> dict[int, str]:
        """Where to go on from once `posts` are delivered."""
        tagged = (post.cursor.partition(" ") for post in posts if post.cursor)
        return {int(number): cursor for number, _, cursor in tagged}

    def progress(self) -> float | None:
        """The share of the input read so far, where that can be known."""
        current = self._current
        if current is None or any(input.live for input in self.inputs):
            return None
        share: float | None = getattr(current.source, "progress", lambda: None)()
        total = sum(input.size for input in self.inputs)
        return None if share is None else (self._bytes_done + share * current.size) / total

    def _in_turn(self, cursors: Mapping[int, str], finished: Mapping[int, str]) -> Iterator[Post]:
        finite = [number for number, input in enumerate(self.inputs) if not input.live]
        for number in finite:
            self._bytes_done += self._current.size if self._current else 0
            self._current = self.inputs[number]
            if finished.get(number) != self._current.stamp:
                yield from self._paced(self._current.name, self._read(number, cursors.get(number)))

    def _read(self, number: int, cursor: str | None) -> Iterator[Post]:
        name, source, *_ = self.inputs[number]
        keeps, source_name = self._keeps, self._options.source
        read = kept = 0
        is_filtered_file = keeps and isinstance(source, FileSource)
        watch = is_filtered_file and FilterWatch(name, self._options, from_the_start=not cursor)
        for read, post in enumerate(_posts(name, source, cursor), 1):  # noqa: B007
            if not isinstance(post, Post):
                raise ConfigError(f"source '{name}' must yield unbarb.Post records")
            if watch:
                watch.see(post)
            if keeps is None or keeps(post):
                kept += 1
                if source_name:
                    post.source = source_name
                if post.cursor:
                    post.cursor = f"{number} {post.cursor}"
                yield post
        if watch:
            watch.finish()
        if keeps:
            logger.info("%s: the filters kept %s of %s posts", name, f"{kept:,}", f"{read:,}")

    def _paced(self, name: str, posts: Iterator[Post]) -> Iterator[Post]:
        """Keep the gaps between creation times, divided by the `pace` option."""
        pace, origin = self._options.pace, None
        for post in _with_dates(name, posts) if pace else posts:
            if pace and post.created_at:
                recorded = post.created_at.timestamp() / pace
                origin = time.monotonic() - recorded if origin is None else origin
                time.sleep(max(0.0, origin + recorded - time.monotonic()))
            yield post


def _with_dates(name: str, posts: Iterator[Post]) -> Iterator[Post]:
    """The same posts, once one of the first has shown that there is a pace to keep."""
    first: list[Post] = []
    for post in islice(posts, _POSTS_TO_FIND_A_DATE):
        first.append(post)
        if post.created_at:
            break
    else:
        if any(post.op == "post" and not post.error for post in first):
            raise InputError(f"{name}: --pace needs dates, and the first posts have no created_at")
    return chain(first, posts)


def _posts(name: str, source: Source, cursor: str | None) -> Iterator[Post]:
    with naming_the_plugin("source", name, InputError):
        yield from source.read(cursor)


def expand(inputs: Sequence[str], leave_out: Collection[Path] = ()) -> list[str]:
    """The inputs, with each folder and glob replaced by its files, less those to leave out."""
    return [name for given in inputs for name in _expand(given, leave_out)]


def _expand(given: str, leave_out: Collection[Path]) -> list[str]:
    if os.path.isdir(given):
        found = [os.path.join(given, path) for path in readable_files(Path(given))]
    elif given == "-" or os.path.exists(given) or _is_plugin(given):
        return [given]
    else:
        found = list(filter(os.path.isfile, glob.glob(given, recursive=True)))
    found = [name for name in found if not _belongs_to(Path(name).resolve(), leave_out)]
    if not found:
        problem = "no readable file in this folder" if os.path.isdir(given) else "no such file"
        raise InputError(f"{given}: {problem}")
    return sorted(found)


def _belongs_to(path: Path, files: Collection[Path]) -> bool:
    """A run keeps its working files beside its output, as OUT.state and the like."""
    is_working_file = path.suffix in (".state", ".partial", ".lock", ".new")
    return path in files or (is_working_file and path.with_suffix("") in files)


def _is_plugin(name: str) -> bool:
    return ":" in name and name[1:3] not in (":\\", ":/")  # not a Windows drive


def _open(name: str, options: InputOptions) -> Input:
    if name == "-" or os.path.exists(name):
        keywords = options.model_dump(include=set(FileOptions.model_fields), exclude_none=True)
        source = load_plugin("source", f"file:{name}", keywords)
        if name == "-":
            return Input(name, source, 1)
        status = os.stat(name)
        return Input(name, source, status.st_size + 1, f"{status.st_size} {status.st_mtime_ns}")
    keywords = dict(options.source_options)
    if options.budget and name.startswith("x:"):
        keywords["budget"] = options.budget
    with naming_the_plugin("source", name, InputError):
        source = load_plugin("source", name, keywords)
    if not isinstance(source, Source):
        raise ConfigError(f"source '{name}' has no read(cursor) method")
    return Input(name, source, 1)
