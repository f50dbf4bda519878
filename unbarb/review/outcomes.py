"""The log of decisions as new results, for a process that carries them out to its sinks."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from unbarb.review import store
from unbarb.review.case import DECISIONS
from unbarb.review.schema import cursors, log
from unbarb_shared.records import Result


class Outcomes(NamedTuple):
    """Read on from `position`. It can move with no results, and stays put at the log's end."""

    results: list[Result]
    position: int


def outcomes_after(connection: Connection, position: int, most: int = 500) -> Outcomes:
    """For each post decided or undone after `position`, the result that should now stand.

    A post that has since been edited or deleted is left out, since the sinks have had that.
    Inside `Database.writing()`, no edit, deletion or decision can come before the block ends.
    """
    entries = connection.execute(
        select(log).where(log.c.number > position).order_by(log.c.number).limit(most)
    ).all()
    decided = [entry for entry in entries if entry.event in (*DECISIONS, "undo")]
    held = store.find(connection, {entry.key for entry in decided})
    results: dict[bytes, Result] = {}
    for entry in decided:
        if entry.key in held and (case := held[entry.key].case).digest == entry.digest:
            last = [logged for logged in case.history if logged.moderator][-1]
            results[entry.key] = case.outcome().model_copy(update={"decided_at": last.at})
    return Outcomes(list(results.values()), entries[-1].number if entries else position)


def position_of(connection: Connection, reader: str) -> int:
    """Where a reader has got to; 0 for a new one."""
    return connection.scalar(select(cursors.c.position).where(cursors.c.reader == reader)) or 0


def save_position(connection: Connection, reader: str, position: int) -> None:
    """Call it inside `Database.writing()`, once the sinks have the results."""
    connection.execute(delete(cursors).where(cursors.c.reader == reader))
    connection.execute(insert(cursors).values(reader=reader, position=position))
