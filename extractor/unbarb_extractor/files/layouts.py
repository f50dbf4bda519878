"""Read the user's own records, whose columns the first of them settles."""

import logging
from datetime import datetime
from typing import Any, NamedTuple

from unbarb_extractor.dates import DateOrder, as_time, order_shown_by
from unbarb_extractor.files.columns import ColumnFinder, as_text, is_text_entry, simplify
from unbarb_extractor.files.nesting import Record
from unbarb_shared.fields import field_at, without_field
from unbarb_shared.records import MAX_POST_CHARACTERS, TOO_LONG, Post

logger = logging.getLogger(__name__)

PLATFORMS = ("x", "reddit", "bluesky")
_ALSO_SHOWN = ("title", "subject", "headline")
_NAME_KEYS = ("username", "name", "login", "id")
_MOST_LAYOUTS = 256


class Layout(NamedTuple):
    """Where a record keeps each part of its posts."""

    texts: list[str]
    id: str | None
    context: dict[str, str]


class Layouts:
    """The layouts of one file. Its methods raise ValueError for a record that they cannot read."""

    def __init__(self, columns: ColumnFinder, date_order: DateOrder | None, label: str) -> None:
        self.columns = columns
        self._date_order = date_order
        self._label = label
        self._warnings: set[str] = set()
        self._first: Layout | None = None
        self._known: dict[tuple[str, ...], Layout] = {}

    @property
    def id_name(self) -> str | None:
        """The file's id column, once that is settled."""
        return self._first.id if self._first else None

    def of(self, record: Record) -> Layout | None:
        """None for a record that has no text."""
        names, first = tuple(record), self._first
        if layout := self._known.get(names):
            return layout
        if first and not self.columns.text_columns and first.texts[0] in record:
            texts = first.texts
        elif self.columns.has_text(record):
            texts = self.columns.texts(record)
        else:
            return None
        id_name = first.id if first and first.id in record else self.columns.id(record)
        layout = Layout(texts, id_name, self.columns.context(record))
        # Equal keys say nothing of what is nested under them.
        is_flat = not any("." in (name or "") and name not in record for name in self._chosen())
        if first and is_flat and len(self._known) < _MOST_LAYOUTS:
            self._known[names] = layout
        return layout

    def settle(self, record: Record) -> None:
        """Take the first post's columns as the file's."""
        if self._first:
            return
        self.columns.check_choices(record)
        self._first = self.of(record)
        for name in record:
            if simplify(name) in _ALSO_SHOWN and not self.columns.text_columns:
                self.warn_once(
                    f"{name!r} is not scored; give --text-column for each column to score"
                )

    def warn_once(self, warning: str) -> None:
        """Tell the user what the reader had to assume of this file."""
        if warning not in self._warnings:
            self._warnings.add(warning)
            logger.warning("%s: %s", self._label, warning)

    def read(self, record: Record, source: str, stand_in: str) -> list[Post]:
        """A post for each text column. With several, each id ends in its column's name."""
        layout = self.of(record)
        assert layout
        meta, texts = record, {}
        for name in layout.texts:
            text = field_at(record, name)
            if is_text_entry(text):
                name, text = f"{name}.text", text["text"]
            texts[name] = _checked_text(text, name)
            meta = without_field(meta, name)
        own_id = as_text(field_at(record, layout.id or "")).strip()
        extra = self._context(record, layout.context)
        if own_id and meta.get("op") in ("post", "delete"):
            extra["op"] = meta.pop("op")
        if own_id and meta.get("source") in PLATFORMS:
            source = meta.pop("source")
        id = own_id or stand_in
        if len(self.columns.text_columns) > 1:
            return [
                Post(
                    source=source,
                    id=f"{id}:{name}",
                    text=text,
                    meta=meta | {"text_column": name},
                    **extra,
                )
                for name, text in texts.items()
            ]
        meta.pop(layout.id or "", None)
        return [
            Post(source=source, id=id, text=text, meta=meta, **extra) for text in texts.values()
        ]

    def with_choices(self, post: Post, record: Record) -> Post:
        """A post of a known form, with whatever columns the user has named in place of its own."""
        if self.columns.id_column and (name := self.columns.id(record)):
            post.id = as_text(field_at(record, name)) or post.id
        if chosen := self.columns.chosen_context:
            found = {f: name for f, name in self.columns.context(record).items() if f in chosen}
            return post.model_copy(update=self._context(record, found))
        return post

    def _chosen(self) -> list[str | None]:
        columns = self.columns
        return [*columns.text_columns, columns.id_column, *columns.chosen_context.values()]

    def _context(self, record: Record, names: dict[str, str]) -> dict[str, Any]:
        """The columns also stay in `meta`, so a value that is not understood is not lost."""
        context: dict[str, Any] = {}
        for field, name in names.items():
            value = field_at(record, name)
            if isinstance(value, dict):
                value = next((value[key] for key in _NAME_KEYS if key in value), None)
            if isinstance(value, str | int | float) and value != "":
                context[field] = self._time(value) if field == "created_at" else as_text(value)
        return context

    def _time(self, value: object) -> datetime | None:
        self._date_order = self._date_order or order_shown_by(value)
        return as_time(value, self._date_order)


def is_huge(value: Any) -> bool:
    """Whether a value is past the limit for a post."""
    return isinstance(value, str) and len(value) > MAX_POST_CHARACTERS


def _checked_text(value: Any, name: str) -> str:
    if isinstance(value, dict | list):
        raise ValueError(f"'{name}' holds a list or an object, not text")
    if is_huge(value):
        raise ValueError(TOO_LONG)
    return as_text(value)
