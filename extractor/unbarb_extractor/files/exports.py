"""Read a record by the shape of its export."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from unbarb_extractor.dates import as_time
from unbarb_extractor.files.columns import as_text
from unbarb_extractor.platforms.exports import EXPORTS, Export
from unbarb_extractor.platforms.markup import joined
from unbarb_shared.fields import field_at, without_field
from unbarb_shared.records import Post


def export_of(record: dict[str, Any], around: Mapping[str, Any]) -> Export | None:
    """The export that a record is from. `around` has the fields of the objects that hold it."""
    for export in _with_keys(tuple(record)):
        if not export.needs or any(
            field_at({**record, "^": around}, name) is not None for name in export.needs.split("|")
        ):
            return export
    return None


def has_text_field(export: Export, record: dict[str, Any]) -> bool:
    """Whether a record has any of the keys under which its export keeps text."""
    return any(name.partition(".")[0] in record for name in _text_names(export))


def read_exported(
    export: Export, record: dict[str, Any], around: Mapping[str, Any], folder: str, source: str
) -> Post:
    """The record's post. Its id is empty if the record has none."""
    fields = {**record, "^": around, "$folder": folder}

    def read(names: str) -> str:
        for name in names.split("|"):
            if text := _text_at(fields, name):
                return export.stored_as.get(name, str)(text)
        return ""

    *scope, id = map(read, export.id)
    parent = read(export.parent_id)
    meta = record
    for name in _text_names(export):
        meta = without_field(meta, name)
    return Post(
        source=export.source or source,
        id=id and ":".join([*scope, id]),
        text="\n\n".join(filter(None, map(read, export.text))),
        created_at=as_time(read(export.created_at)),
        author=read(export.author) or None,
        community=read(export.community) or None,
        parent_id=":".join([*scope, parent]) if parent not in ("", id) else None,
        meta=meta if scope else without_field(meta, "id"),
    )


def _text_names(export: Export) -> list[str]:
    return "|".join(export.text).split("|")


@lru_cache(maxsize=256)
def _with_keys(keys: Collection[str]) -> list[Export]:
    present = set(keys)
    return [e for e in EXPORTS if all(present.intersection(key.split("|")) for key in e.keys)]


def _text_at(fields: dict[str, Any], name: str) -> str:
    items, star, rest = name.partition(".*.")
    value = field_at(fields, items)
    if star:
        texts = (_text_at(item, rest) for item in value) if isinstance(value, list) else ()
        return "\n\n".join(filter(None, texts))
    if isinstance(value, dict):
        return ""
    return joined(value) if isinstance(value, list) else as_text(value)
