"""A connection to SQLite or PostgreSQL, and all that differs between the two."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Text,
    column,
    create_engine,
    event,
    inspect,
    make_url,
    select,
    table,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from unbarb.review.schema import REVISION, VERSION_TABLE
from unbarb_shared.errors import ConfigError, SinkError, require

_WAIT_SECONDS = 60
_RETRY_SECONDS = 0.02
_SCRUB_WAIT_SECONDS = 2
_WRITERS_LOCK = int.from_bytes(b"unbarb")
_SQLITE_SETTINGS = (
    "page_size = 1024",  # small, since each row is padded by a page: see `schema`
    "journal_mode = WAL",
    "synchronous = FULL",
    "secure_delete = ON",
)


class Database:
    """`address` is a file's path or a URL. Threads may share it."""

    def __init__(self, address: str, *, create: bool = True) -> None:
        url = _url(address)
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if self._is_sqlite else f"{url.host or ''}/{url.database}"
        """For messages: it holds no password."""
        self._engine = _sqlite(url, create) if self._is_sqlite else _postgresql(url)
        try:
            self._migrate(create)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one moment, and waits for no writer."""
        begin = "BEGIN" if self._is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with self._connection(begin) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Writers take turns, so what one reads stays true, and the log commits in order."""
        begin = (
            "BEGIN IMMEDIATE"
            if self._is_sqlite
            # A process that stalls loses its turn, and does not hold up the others for ever.
            else f"SET LOCAL idle_in_transaction_session_timeout = '{_WAIT_SECONDS}s';"
            f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
        )
        with self._connection(begin) as connection:
            yield connection

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which holds pages as they were before an erasure.

        A long reader, such as a backup, can prevent it. The next call then does the work.
        """
        if self._is_sqlite:
            with self._connection(f"PRAGMA busy_timeout = {_SCRUB_WAIT_SECONDS * 1000}") as idle:
                try:
                    idle.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
                finally:
                    idle.exec_driver_sql(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}").close()

    def close(self) -> None:
        """Close the idle connections."""
        self._engine.dispose()

    @contextmanager
    def _connection(self, first_statement: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(first_statement).close()
                yield connection
        except SQLAlchemyError as error:
            # The lines after the first may quote a row.
            cause = str(error.orig) if isinstance(error, DBAPIError) else type(error).__name__
            problem = cause.partition("\n")[0]
            raise SinkError(f"the review queue {self.name} failed: {problem}") from None

    def _migrate(self, create: bool) -> None:
        with self.reading() as connection:
            found = _revision(connection)
        if found == REVISION:
            return
        if found is None and not create:
            raise ConfigError(f"{self.name} holds no review queue")
        if found and int(found) > int(REVISION):
            raise ConfigError(f"the review queue {self.name} is from a newer unbarb: upgrade")
        from alembic import command, config  # slow to import, and seldom needed

        settings = config.Config()
        settings.set_main_option("script_location", "unbarb.review:migrations")
        with self.writing() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, REVISION)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(select(column("version_num", Text)).select_from(table(VERSION_TABLE)))


def _url(address: str) -> URL:
    if "://" not in address:
        return URL.create("sqlite", database=address)
    with suppress(ArgumentError, ValueError):
        url = make_url(address)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        if url.drivername == "sqlite" and url.database:
            return url
    raise ConfigError("a review queue is a file's path, or postgresql://USER@HOST/DATABASE")


def _sqlite(url: URL, create: bool) -> Engine:
    path = Path(str(url.database)).absolute()
    if create and path.parent.is_dir() and not path.exists():
        path.touch(mode=0o600)  # it holds what was withheld
    if not path.is_file():
        if create:
            raise ConfigError(f"cannot write {url.database}: name a file in a folder that exists")
        raise ConfigError(f"cannot open the review queue {url.database}: no such file")
    engine = create_engine(
        url.set(database=str(path)),
        hide_parameters=True,
        # `Database` begins each transaction itself, to say whether it writes.
        connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None},
    )

    if create:  # a reader may have been given another program's file, and must not change it
        event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    """Of processes that switch a new file to WAL at once, SQLite lets some fail without a wait."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            for setting in _SQLITE_SETTINGS:
                connection.execute(f"PRAGMA {setting}").close()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_SECONDS)


def _postgresql(url: URL) -> Engine:
    require("psycopg", "postgres")
    url = url.set(query={"connect_timeout": "10", **url.query})
    return create_engine(url, hide_parameters=True, pool_pre_ping=True)
