"""Cases to rows and back, inside a transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Table, delete, insert, select, update

from unbarb.review.case import Case, Entry, key_of
from unbarb.review.schema import items, log
from unbarb_shared.records import Result

_KEYS_A_STATEMENT = 5000
_LONGEST_COMMUNITY = 200


class Stored(NamedTuple):
    """A case with its place in the queue. `number` is None until it has one."""

    case: Case
    queued_at: float
    expires_at: float
    number: int | None = None


def logs_of(connection: Connection, keys: Collection[bytes]) -> dict[bytes, list[Entry]]:
    """For those of the posts that have a log."""
    found = defaultdict(list)
    for row in _rows(connection, log, keys):
        found[row.key].append(entry_from(row))
    return dict(found)


def entry_from(row: Row[Any]) -> Entry:
    """From a row of `log`."""
    return Entry.model_validate(row, from_attributes=True)


def stored_from(connection: Connection, rows: Iterable[Row[Any]]) -> dict[bytes, Stored]:
    """From rows of `items`, in their order."""
    by_key = {row.key: row for row in rows}
    logs = logs_of(connection, by_key)
    return {
        key: Stored(
            Case(Result.model_validate_json(row.result), logs.get(key, ())),
            row.queued_at,
            row.expires_at,
            row.number,
        )
        for key, row in by_key.items()
    }


def find(connection: Connection, keys: Collection[bytes]) -> dict[bytes, Stored]:
    """Those of the posts that are in the queue."""
    return stored_from(connection, _rows(connection, items, keys))


def ids_under(connection: Connection, account_key: bytes) -> set[str]:
    """The ids of an account's posts that have an item or a log."""
    first, last = account_key, account_key + b"\xff" * len(account_key)
    held = connection.scalars(select(items.c.result).where(items.c.key.between(first, last)))
    ids = {Result.model_validate_json(result).id for result in held}
    return ids.union(connection.scalars(select(log.c.id).where(log.c.key.between(first, last))))


def save(connection: Connection, changed: Sequence[Stored]) -> None:
    """Each takes the place of its post's item."""
    rows = [_row(stored) for stored in changed]
    remove(connection, [row["key"] for row in rows])
    for has_place in (True, False):
        if group := [row for row in rows if ("number" in row) == has_place]:
            connection.execute(insert(items), group)


def remove(connection: Connection, keys: Collection[bytes]) -> None:
    """Take these posts' items out. Their logs stay."""
    for some in _in_parts(keys):
        connection.execute(delete(items).where(items.c.key.in_(some)))


def append(connection: Connection, entry: Entry) -> Entry:
    """Log an entry, and return it with its number."""
    fields = entry.model_dump(exclude={"number"}) | {"at": entry.at.timestamp()}
    row = insert(log).values(**fields, key=key_of(entry.source, entry.id), digest=entry.digest)
    return entry.model_copy(update={"number": connection.scalar(row.returning(log.c.number))})


def erase_from_log(connection: Connection, keys: Collection[bytes], *columns: str) -> None:
    """Empty these columns in these posts' logs."""
    for some in _in_parts(keys):
        connection.execute(update(log).where(log.c.key.in_(some)).values(dict.fromkeys(columns)))


def folded(text: str) -> str:
    """The form in which filters and searches compare text."""
    return text.casefold().replace("\0", " ")


def community_column(community: str) -> str:
    """Short enough for an index."""
    return folded(community)[:_LONGEST_COMMUNITY]


def labels_column(labels: Iterable[str]) -> str:
    """`,toxic,insult,`, in which LIKE finds a whole label."""
    return "".join(f",{label}" for label in labels).replace("\0", " ") + ","


def labels_from(column: str) -> list[str]:
    """The reverse of `labels_column`."""
    return column.split(",")[1:-1]


def _row(stored: Stored) -> dict[str, Any]:
    case, result = stored.case, stored.case.result
    place = {} if stored.number is None else {"number": stored.number}
    return place | {
        "key": key_of(result.source, result.id),
        "result": result.model_dump_json(),
        "queued_at": stored.queued_at,
        "expires_at": stored.expires_at,
        "waiting": case.is_waiting,
        "urgency": case.kind.urgency,
        "community": community_column(result.community or ""),
        "labels": labels_column(result.labels),
        "overturned": labels_column(name for name in result.labels if name not in case.labels),
        "request": next(iter(case.open_requests), None),
        "searched": folded("\n".join([result.id, result.author or "", result.text or ""])),
    }


def _rows(connection: Connection, table: Table, keys: Collection[bytes]) -> Iterator[Row[Any]]:
    for some in _in_parts(keys):
        rows = connection.execute(select(table).where(table.c.key.in_(some)))
        yield from sorted(rows, key=lambda row: row.number)


def _in_parts(keys: Collection[bytes]) -> Iterator[list[bytes]]:
    listed = list(keys)
    for start in range(0, len(listed), _KEYS_A_STATEMENT):
        yield listed[start : start + _KEYS_A_STATEMENT]
