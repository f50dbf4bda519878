"""Results as the rows of a CSV or Parquet table."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from unbarb_shared.errors import require
from unbarb_shared.labels import LABELS

_LEADING: dict[str, type] = {
    "source": str, "id": str, "text": str, "action": str, "output": str, "reason": str,
    "flagged": bool,
}  # fmt: skip
_CONTEXT = ("created_at", "author", "community", "parent_id")
_TRAILING: dict[str, type] = {
    "edits": str, "spans": str, "op": str, "model": str, "schema_version": int,
    "labels": str, "language": str, "review": str, "advice": str,
}  # fmt: skip
_DECIDED: dict[str, type] = {"decision": str, "decided_at": str}
_MOST_OWN_COLUMNS = 1000
_FORMULA = re.compile(r"(?![-+]?\d[\d.,]*(?:[eE][-+]?\d+)?\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r])")
_PARQUET_ROWS = 8192
_PROVENANCE_KEY = b"unbarb"


class Columns:
    """Learns a table's columns and their types from the results that will fill it."""

    def __init__(self, results: Iterator[dict[str, Any]]) -> None:
        self._labels: dict[str, type] = dict.fromkeys(LABELS, float)
        self._context: set[str] = set()
        self._own: dict[str, set[type]] = {}
        self._overflows = self._has_decisions = False
        for result in results:
            self._add_columns(result)

    def _add_columns(self, result: dict[str, Any]) -> None:
        self._labels.update(dict.fromkeys(result["scores"] or (), float))
        self._has_decisions |= "decided_at" in result
        plain = {n for n in _CONTEXT if not isinstance(result["meta"].get(n, {}), dict)}
        self._context.update(n for n in _CONTEXT if n in result and n not in plain)
        for name, value in result["meta"].items():
            if name in self._own or len(self._own) < _MOST_OWN_COLUMNS:
                self._own.setdefault(name, set()).add(_kind_of(value))
            else:
                self._overflows = True

    def types(self) -> dict[str, type]:
        """Each heading and its type. A user's column that has one of our names is `meta.NAME`."""
        headings = {**_LEADING, **self._labels, **{n: str for n in _CONTEXT if n in self._context}}
        headings |= _TRAILING | (_DECIDED if self._has_decisions else {})
        headings |= {"meta": str} if self._overflows else {}
        for name, kinds in self._own.items():
            while name in headings:
                name = f"meta.{name}"
            headings[name] = _common_type(kinds - {type(None)})
        return headings

    def rows(self, results: Iterator[dict[str, Any]]) -> Iterator[list[Any]]:
        """The cells of each result, under `types()`."""
        types = self.types()
        ours = list(types)[: len(types) - len(self._own)]
        for result in results:
            meta = result["meta"]
            own = [meta.pop(name, None) for name in self._own]
            fields = {**(result["scores"] or {}), **result}
            cells = zip([*map(fields.get, ours), *own], types.values(), strict=True)
            yield [_as_text(cell) if kind is str else cell for cell, kind in cells]


def write_csv(path: Path, columns: Columns, results: Iterator[dict[str, Any]], _: str) -> None:
    """The byte order mark tells Excel that the file is UTF-8. CSV has no place for provenance."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_escape_formula, columns.types()))
        writer.writerows(map(_escape_formula, row) for row in columns.rows(results))


def write_parquet(
    path: Path, columns: Columns, results: Iterator[dict[str, Any]], provenance: str
) -> None:
    """One row group at a time."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    kinds = {str: arrow.string(), int: arrow.int64(), float: arrow.float64(), bool: arrow.bool_()}
    schema = arrow.schema([(name, kinds[kind]) for name, kind in columns.types().items()])
    schema = schema.with_metadata({_PROVENANCE_KEY: provenance} if provenance else {})
    rows = columns.rows(results)
    with parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        while group := list(islice(rows, _PARQUET_ROWS)):
            writer.write_table(
                arrow.table(list(map(list, zip(*group, strict=True))), schema=schema)
            )


def read_provenance(name: str) -> bytes | None:
    """What `write_parquet` was given, if it wrote this file."""
    if not name.lower().endswith(".parquet"):
        return None
    metadata: dict[bytes, bytes] = require("pyarrow.parquet", "parquet").read_schema(name).metadata
    return (metadata or {}).get(_PROVENANCE_KEY)


class _LongInt:
    """A whole number that a float would round."""


def _kind_of(value: Any) -> type:
    if isinstance(value, int) and abs(value) > 2**53:
        return _LongInt if abs(value) < 2**63 else str
    return type(value)


def _common_type(kinds: set[type]) -> type:
    """The narrowest that holds each value exactly. JavaScript writes 2.0 as 2, beside 2.5."""
    for kind, held in ((bool, {bool}), (int, {int, _LongInt}), (float, {int, float})):
        if kinds and kinds <= held:
            return kind
    return str


def _as_text(value: Any) -> str | None:
    return (
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )


def _escape_formula(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
