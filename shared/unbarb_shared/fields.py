"""Name a field inside nested records, as `--text-column message.body` does."""

from collections.abc import Mapping
from typing import Any


def field_at(record: Any, name: str, default: Any = None) -> Any:
    """The value that a dotted name leads to, or `default`. A number picks from a list.

    A key may itself hold dots, as in a flattened table, and the longest key that fits wins.
    """
    key = name
    while key:
        if isinstance(record, Mapping) and key in record:
            value = record[key]
        elif isinstance(record, list) and key.isdecimal() and int(key) < len(record):
            value = record[int(key)]
        else:
            key = key.rpartition(".")[0]
            continue
        return value if key == name else field_at(value, name[len(key) + 1 :], default)
    return default


def without_field(record: dict[str, Any], name: str) -> dict[str, Any]:
    """A copy that lacks the named field, and any object which that leaves empty."""
    copy = dict(record)
    key, _, rest = name.partition(".")
    if name in copy:
        del copy[name]
    elif isinstance(inner := copy.get(key), dict) and inner:
        copy[key] = without_field(inner, rest)
        if not copy[key]:
            del copy[key]
    return copy
