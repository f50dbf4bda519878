"""The log of decisions as new results, for a process that carries them out to its sinks."""

import hashlib
import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from unbarb.review import store
from unbarb.review.case import REQUESTS, Case, key_of
from unbarb.review.database import Database
from unbarb.review.schema import cursors, log
from unbarb_shared.records import Result


class Outcomes(NamedTuple):
    """Read on from `position`. It can move with no results, and stays put at the log's end."""

    results: list[Result]
    position: int


def outcomes_after(
    connection: Connection, position: int, most: int = 500, *, had_up_to: int = 0
) -> Outcomes:
    """For each post decided, undone or deleted after `position`, the result that should now stand.

    A post that has since been edited is left out. So is a deleted one, unless it was decided by
    `had_up_to`: the reader then has that decision, and may get the deletion from nowhere else.
    """
    entries = connection.execute(
        select(log).where(log.c.number > position).order_by(log.c.number).limit(most)
    ).all()
    keys = {entry.key: None for entry in entries if entry.event not in REQUESTS}
    results = _standing(connection, keys, had_up_to)
    return Outcomes(results, entries[-1].number if entries else position)


def standing(database: Database, posts: Collection[tuple[str, str]]) -> list[Result]:
    """For those of the posts, by source and id, that a moderator has decided on."""
    with database.reading() as connection:
        return _standing(connection, [key_of(*post) for post in posts], math.inf)


def keeping_deleted(database: Database, results: list[Result]) -> list[Result]:
    """A replayed text that was released and then deleted becomes a deletion, and is not shown."""
    keys = {i: key_of(r.source, r.id) for i, r in enumerate(results) if r.decision}
    if not keys:
        return results
    with database.reading() as connection:
        logs = store.logs_of(connection, set(keys.values()))
    gone = {i for i, key in keys.items() if Case(results[i], logs.get(key, ())).is_deleted}
    return [Result.deletion(r.source, r.id) if i in gone else r for i, r in enumerate(results)]


def log_end(database: Database) -> int:
    """The position after the last entry."""
    with database.reading() as connection:
        return connection.scalar(select(func.max(log.c.number))) or 0


class LogReader:
    """A place in the log, which readers with one `name` share. With no name it is not saved."""

    def __init__(self, database: Database, name: str | None, *, from_the_end: bool = False) -> None:
        self._database = database
        self._name = name and hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]
        self.position = 0
        """As far as this process knows."""
        if from_the_end:
            self._move_to(log_end(database))

    def read(self, deliver: Callable[[Sequence[Result]], None], *, holding_writers: bool) -> None:
        """Deliver the outcomes up to the log's end, each at least once.

        With `holding_writers`, no edit or deletion is stored, and so none is delivered by any
        process, between reading an outcome and delivering it.
        """
        transaction = self._database.writing if holding_writers else self._database.reading
        start = None
        while True:
            with transaction() as connection:
                self.position = max(self.position, self._saved(connection))
                start = self.position if start is None else start
                results, position = outcomes_after(connection, self.position, had_up_to=start)
                if results:
                    deliver(results)
            if position == self.position:
                return
            self._move_to(position)

    def _saved(self, connection: Connection) -> int:
        ours = select(cursors.c.position).where(cursors.c.reader == self._name)
        return connection.scalar(ours) or 0

    def _move_to(self, position: int) -> None:
        if self._name:
            with self._database.writing() as connection:
                connection.execute(delete(cursors).where(cursors.c.reader == self._name))
                connection.execute(insert(cursors).values(reader=self._name, position=position))
        self.position = position


def _standing(connection: Connection, keys: Collection[bytes], had_up_to: float) -> list[Result]:
    held = store.find(connection, keys)
    gone = store.logs_of(connection, [key for key in keys if key not in held])
    results = []
    for key in keys:
        if stored := held.get(key):
            if rulings := [entry for entry in stored.case.history if entry.moderator]:
                outcome = stored.case.outcome()
                results.append(outcome.model_copy(update={"decided_at": rulings[-1].at}))
        elif entries := gone.get(key):
            was_carried = any(entry.moderator and entry.number <= had_up_to for entry in entries)
            if was_carried and entries[-1].event == "delete":
                results.append(Result.deletion(entries[-1].source, entries[-1].id))
    return results
