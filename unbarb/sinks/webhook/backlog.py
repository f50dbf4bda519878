"""The results that the receiver has yet to take, in a SQLite file that processes can share."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from unbarb.sinks.webhook.courier import Parcel
from unbarb_shared.errors import SinkError
from unbarb_shared.records import Result, next_sequence, numbered

_VERSION = 1
_APPLICATION = int.from_bytes(b"unbw")
_SCHEMA = (
    """CREATE TABLE waiting (
        sequence INTEGER PRIMARY KEY,
        post TEXT NOT NULL,
        result BLOB NOT NULL,
        is_deletion INTEGER NOT NULL,
        retry_at REAL  -- null until the receiver refuses it
    )""",
    "CREATE INDEX by_post ON waiting (post)",
    "CREATE INDEX deletions ON waiting (post) WHERE is_deletion",
    "CREATE INDEX refused ON waiting (retry_at) WHERE retry_at IS NOT NULL",
    "CREATE TABLE clock AS SELECT 0 AS last_sequence",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {_VERSION}",
)
_BUSY_SECONDS = 60
_MOST_RESULTS = 3200
_MOST_BYTES = 4_000_000
_RETRY_REFUSED_SECONDS = 600


class Backlog:
    """Any number of processes may add to it. One at a time sends from it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        path.touch(0o600)
        self._database = sqlite3.connect(
            path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        with self._transaction() as database:
            database.execute("PRAGMA secure_delete = ON")
            marks = "SELECT * FROM pragma_application_id, pragma_user_version"
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    database.execute(statement)
            elif database.execute(marks).fetchone() != (_APPLICATION, _VERSION):
                raise SinkError(f"{path} is not a webhook backlog that this version reads")

    def add(self, results: Sequence[Result], *, with_text: bool) -> None:
        """Number the results, and return once they are on disk."""
        with self._transaction() as database:
            first = _next_sequence(database)
            rows = (
                (*Parcel.of(result, with_text=with_text), result.is_deletion)
                for result in numbered(results, first)
            )
            database.executemany("INSERT INTO waiting VALUES (?, ?, ?, ?, NULL)", rows)
            database.execute("UPDATE clock SET last_sequence = ?", [first + len(results)])

    def next_sequence(self) -> int:
        """A number between those of the results so far and those to come."""
        with self._transaction() as database:
            return _next_sequence(database)

    def due(self) -> list[Parcel]:
        """The oldest results, less those that were refused a short while ago."""
        parcels, size = [], 0
        with self._transaction() as database:
            database.execute(
                """DELETE FROM waiting AS old WHERE retry_at IS NOT NULL AND EXISTS (
                    SELECT 1 FROM waiting WHERE post = old.post AND sequence > old.sequence)"""
            )
            oldest = """SELECT sequence, post, result FROM waiting
                WHERE coalesce(retry_at, 0) <= ? ORDER BY sequence LIMIT ?"""
            with closing(database.execute(oldest, [time.time(), _MOST_RESULTS])) as rows:
                for parcel in map(Parcel._make, rows):
                    parcels.append(parcel)
                    if (size := size + len(parcel.body)) > _MOST_BYTES:
                        break
        return parcels

    def settle(self, accepted: Iterable[Parcel], refused: Iterable[Parcel]) -> None:
        """A refused result stays until it is accepted, or its post has a newer one."""
        later = time.time() + _RETRY_REFUSED_SECONDS
        with self._transaction() as database:
            taken = [[parcel.sequence] for parcel in accepted]
            database.executemany("DELETE FROM waiting WHERE sequence = ?", taken)
            kept = [[later, parcel.sequence] for parcel in refused]
            database.executemany("UPDATE waiting SET retry_at = ? WHERE sequence = ?", kept)

    def erase_deleted(self) -> set[int]:
        """Drop the results of posts whose deletion waits behind them, and return their numbers."""
        with self._transaction() as database:
            erased = database.execute(
                """SELECT old.sequence FROM waiting AS deletion CROSS JOIN waiting AS old
                WHERE deletion.is_deletion AND old.post = deletion.post
                AND old.sequence < deletion.sequence"""
            ).fetchall()
            database.executemany("DELETE FROM waiting WHERE sequence = ?", erased)
        return {number for (number,) in erased}

    def retry_refused(self) -> None:
        """Make them due now."""
        with self._transaction() as database:
            database.execute("UPDATE waiting SET retry_at = NULL WHERE retry_at IS NOT NULL")

    def has_untried(self, before: int) -> bool:
        """Whether any result with a lower number is neither accepted nor refused."""
        with self._transaction() as database:
            untried = "SELECT 1 FROM waiting WHERE sequence < ? AND retry_at IS NULL LIMIT 1"
            return bool(database.execute(untried, [before]).fetchall())

    def count(self, numbers: range) -> int:
        """How many of these results are still here."""
        with self._transaction() as database:
            within = "SELECT count(*) FROM waiting WHERE sequence >= ? AND sequence < ?"
            return int(database.execute(within, [numbers.start, numbers.stop]).fetchone()[0])

    def close(self) -> None:
        """Close the file."""
        with self._lock:
            self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database as database:
                database.execute("BEGIN IMMEDIATE")
                yield database
        except sqlite3.Error as error:
            raise SinkError(f"cannot use the webhook's backlog {self.path}: {error}") from None


def _next_sequence(database: sqlite3.Connection) -> int:
    return next_sequence(*database.execute("SELECT last_sequence FROM clock").fetchone())
