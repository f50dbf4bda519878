"""Turn a file's rows into posts."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from unbarb_extractor.files.columns import ColumnFinder, simplify
from unbarb_extractor.files.rows import Row
from unbarb_extractor.platforms import recorded_posts
from unbarb_shared import wire
from unbarb_shared.records import MAX_POST_CHARACTERS, TOO_LONG, Post

_PLATFORMS = ("x", "reddit", "bluesky")
_CONTEXT = {
    "author": "author",
    "username": "author",
    "community": "community",
    "subreddit": "community",
    "parentid": "parent_id",
    "createdat": "created_at",
    "createdutc": "created_at",
    "timestamp": "created_at",
    "date": "created_at",
}
_ROWS_TO_FIND_COLUMNS = 100
_EPOCH = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}[-/]")


class _Layout(NamedTuple):
    text: str
    id: str | None
    context: dict[str, str]


class PostMaker:
    """Makes one post of each row, however broken; a page of a recording gives several."""

    def __init__(self, source: str, columns: ColumnFinder, unit: str) -> None:
        self._source = source
        self._columns = columns
        self._unit = unit
        self._first: _Layout | None = None
        self._layout = lru_cache(maxsize=256)(self._find_layout)

    def posts(self, rows: Iterator[Row]) -> Iterator[Post]:
        """Raises ValueError if none of the first rows has a text: that is the file's fault."""
        numbered = enumerate(chain(self._find_columns(rows), rows), 1)
        return (post for number, row in numbered for post in self._posts(row, number))

    def _find_columns(self, rows: Iterator[Row]) -> list[Row]:
        """Read up to the first row that has a text, and return the rows read."""
        seen: list[Row] = []
        problems = []
        for row in islice(rows, _ROWS_TO_FIND_COLUMNS):
            seen.append(row)
            if not row.fields:
                continue
            try:
                if not self._needs_no_columns(row.fields):
                    self._first = self._layout(tuple(row.fields))
                return seen
            except ValueError as problem:
                problems.append(problem)
        if problems:
            raise problems[0]
        return seen

    def _needs_no_columns(self, fields: dict[str, Any]) -> bool:
        try:
            return self._known_form(dict(fields), "") is not None
        except ValueError:
            return True  # a known form, only broken

    def _find_layout(self, names: tuple[str, ...]) -> _Layout:
        first = self._first
        text = first.text if first and first.text in names else self._columns.text(names)
        if first:
            id_name = first.id if first.id in names else ColumnFinder().id(names)
        else:
            id_name = self._columns.id(names)
        context = {name: _CONTEXT[simplify(name)] for name in names if simplify(name) in _CONTEXT}
        return _Layout(text, id_name, context)

    def _posts(self, row: Row, number: int) -> list[Post]:
        # A bare row number could be mistaken for another row's id.
        id_name = self._first.id if self._first else None
        stand_in = f"row-{number}" if id_name else str(number)
        try:
            if row.error:
                raise ValueError(row.error)
            known = self._known_form(row.fields, stand_in)
            return [self._read(row.fields, stand_in)] if known is None else known
        except ValueError as problem:
            meta = {name: value for name, value in row.fields.items() if not _is_huge(value)}
            broken = Post(
                source=self._source,
                id=_as_text(meta.pop(id_name or "", None)).strip() or stand_in,
                meta=meta,
                error=f"{self._unit} {row.line}: {problem}",
            )
            return [broken]

    def _known_form(self, fields: dict[str, Any], stand_in: str) -> list[Post] | None:
        """Our own records and the platforms' need no columns found."""
        if self._columns.text_column:
            return None
        is_ours = type(fields.get("schema_version")) is int and {"source", "op"} <= fields.keys()
        if is_ours or _is_bare_deletion(fields):
            return [wire.restore(Post, fields, source=self._source, id=stand_in)]
        return recorded_posts(fields)

    def _read(self, fields: dict[str, Any], stand_in: str) -> Post:
        layout = self._layout(tuple(fields))
        meta = dict(fields)
        text = meta.pop(layout.text)
        if isinstance(text, dict) and isinstance(text.get("text"), str):  # as sent to Perspective
            text, rest = text["text"], {k: v for k, v in text.items() if k != "text"}
            meta |= {layout.text: rest} if rest else {}
        if isinstance(text, dict | list):
            raise ValueError(f"'{layout.text}' holds a list or an object, not text")
        if _is_huge(text):
            raise ValueError(TOO_LONG)
        own_id = _as_text(meta.pop(layout.id or "", None)).strip()
        extra = {field: _context(field, fields[name]) for name, field in layout.context.items()}
        if own_id and meta.get("op") in ("post", "delete"):
            extra["op"] = meta.pop("op")
        source = meta.pop("source") if own_id and meta.get("source") in _PLATFORMS else self._source
        return Post(source=source, id=own_id or stand_in, text=_as_text(text), meta=meta, **extra)


def _is_bare_deletion(fields: dict[str, Any]) -> bool:
    return fields.get("op") == "delete" and "id" in fields and len(fields) <= 3


def _is_huge(value: Any) -> bool:
    return isinstance(value, str) and len(value) > MAX_POST_CHARACTERS


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # pandas makes floats of ids with gaps
        return str(int(value))
    return "" if value is None else str(value)


def _context(field: str, value: Any) -> Any:
    """The column also stays in `meta`, so a value that is not understood is not lost."""
    if not isinstance(value, str | int | float) or value == "":
        return None
    return as_time(value) if field == "created_at" else str(value)


def written_date(post: Post) -> str:
    """What the post's date column holds, if it has one."""
    cells = (v for name, v in post.meta.items() if _CONTEXT.get(simplify(name)) == "created_at")
    return _as_text(next(cells, None)).strip()


def as_time(value: object) -> datetime | None:
    """From ISO 8601, or seconds or milliseconds since 1970. "01/02/2024" could be two days."""
    text = str(value).strip()
    try:
        if epoch := _EPOCH.fullmatch(text):
            return datetime.fromtimestamp(int(epoch[1]), UTC)
        return datetime.fromisoformat(text.replace("/", "-")) if _YEAR_FIRST.match(text) else None
    except ValueError:
        return None
