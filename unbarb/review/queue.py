"""The queue as a sink: it takes results in, and lets old ones expire."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, exists, select, update

from unbarb.review import store
from unbarb.review.case import BLUESKY_ACCOUNT, REQUESTS, Case, Entry, key_of
from unbarb.review.database import Database
from unbarb.review.schema import items, log
from unbarb.review.store import Stored
from unbarb_shared.errors import SinkError
from unbarb_shared.records import Action, Result

logger = logging.getLogger(__name__)

_TIDY_EVERY_SECONDS = 60
_EXPIRED_AT_ONCE = 2000


class ReviewQueue:
    """Any number of threads and processes may use one queue."""

    def __init__(
        self,
        address: str,
        *,
        days: float = 90,
        with_meta: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.database = Database(address)
        self.clock = clock
        self._lifetime = days * 24 * 3600
        self._with_meta = with_meta
        self._closing = threading.Event()
        self.tidy()
        self._tidier = threading.Thread(target=self._keep_tidy, daemon=True)
        self._tidier.start()

    def admit(self, results: Sequence[Result]) -> list[Result]:
        """Store what needs review, and return the batch with the standing decisions applied.

        A result that came out of a queue, which has `decided_at`, is returned as it is.
        """
        keys = [key_of(result.source, result.id) for result in results]
        fresh = [(key, r) for key, r in zip(keys, results, strict=True) if not r.decided_at]
        if not fresh:
            return list(results)
        with self.database.writing() as connection:
            logs, has_erased = self._take_in(connection, [*_by_post(connection, fresh)])
        if has_erased:
            self.database.scrub()
        return [
            _with_decision(result, logs[key]) if key in logs else result
            for key, result in zip(keys, results, strict=True)
        ]

    def placed(self, case: Case, before: Stored | None) -> Stored:
        """A case keeps its place while it waits, and joins the end when it comes up anew."""
        now = self.clock()
        expires_at = max(now + self._lifetime, before.expires_at if before else 0)
        if before and (before.case.is_waiting or not case.is_waiting):
            return before._replace(case=case, expires_at=expires_at)
        return Stored(case, now, expires_at)

    def now(self) -> datetime:
        """For the log. Whole milliseconds survive the database unchanged."""
        return datetime.fromtimestamp(round(self.clock(), 3), UTC)

    def tidy(self) -> None:
        """Erase what has expired. Decisions stay in the log, so that a replay still finds them."""
        now = self.clock()
        expired = select(items.c.key).where(items.c.expires_at <= now).limit(_EXPIRED_AT_ONCE)
        is_old = log.c.at <= now - self._lifetime
        has_note = log.c.event.in_(REQUESTS) & log.c.note.is_not(None)
        old_notes = update(log).where(is_old, has_note, ~exists().where(items.c.key == log.c.key))
        # A decision stays for good, so the mark that overrules it must stay too.
        other = log.alias()
        has_history = exists().where(other.c.key == log.c.key, other.c.event != "delete")
        old_marks = delete(log).where(is_old, log.c.event == "delete", ~has_history)
        while not self._closing.is_set():
            with self.database.writing() as connection:
                keys = connection.scalars(expired).all()
                store.remove(connection, keys)
                store.erase_from_log(connection, keys, "note")
                connection.execute(old_notes.values(note=None))  # an edit can leave them no item
                connection.execute(old_marks)
            if len(keys) < _EXPIRED_AT_ONCE:
                break
        self.database.scrub()

    def close(self) -> None:
        """Stop tidying, and disconnect."""
        self._closing.set()
        self._tidier.join()
        self.database.close()

    def _keep_tidy(self) -> None:
        while not self._closing.wait(_TIDY_EVERY_SECONDS):
            try:
                self.tidy()
            except SinkError as error:
                logger.warning("%s", error)

    def _take_in(
        self, connection: Connection, results: Sequence[tuple[bytes, Result]]
    ) -> tuple[dict[bytes, list[Entry]], bool]:
        """Returns the posts' logs, and whether any text was erased."""
        keys = {key for key, _ in results}
        before, logs = store.find(connection, keys), store.logs_of(connection, keys)
        after: dict[bytes, Case | None] = {key: stored.case for key, stored in before.items()}
        deleted = set()
        for key, result in results:
            if not (result.review or key in after or key in logs):
                continue
            if result.is_deletion:
                logs[key] = self._log_deletion(
                    connection, result, after.get(key), logs.get(key, [])
                )
                after[key] = None
                deleted.add(key)
            else:
                kept = result if self._with_meta else result.model_copy(update={"meta": {}})
                after[key] = _successor(after.get(key), Case(kept, logs.get(key, ())))
        gone = [key for key, case in after.items() if not case]
        placed = {key: self.placed(case, before.get(key)) for key, case in after.items() if case}
        changed = [
            stored
            for key, stored in placed.items()
            if key not in before or stored.case.result != before[key].case.result
        ]
        store.remove(connection, gone)
        store.save(connection, changed)
        store.erase_from_log(connection, deleted, "output", "note")
        return logs, bool(deleted)

    def _log_deletion(
        self, connection: Connection, post: Result, held: Case | None, entries: list[Entry]
    ) -> list[Entry]:
        """Mark each known text of the post, so that a replay cannot bring it back."""
        known = {entry.digest for entry in entries} | ({held.digest} if held else set())
        known -= {entry.digest for entry in entries if entry.event == "delete"}
        marks = [
            Entry(source=post.source, id=post.id, digest=digest, event="delete", at=self.now())
            for digest in sorted(known)
        ]
        erased = [entry.model_copy(update={"output": None, "note": None}) for entry in entries]
        return erased + [store.append(connection, mark) for mark in marks]


def _by_post(
    connection: Connection, results: Sequence[tuple[bytes, Result]]
) -> Iterator[tuple[bytes, Result]]:
    """A source remembers only an account's recent posts, so the queue finds its older ones."""
    for key, result in results:
        if result.is_deletion and BLUESKY_ACCOUNT.fullmatch(result.id):
            for id in sorted(store.ids_under(connection, key)):
                yield key_of(result.source, id), Result.deletion(result.source, id)
        yield key, result


def _successor(held: Case | None, new: Case) -> Case | None:
    if new.result.action == Action.ERROR:  # it says nothing of a text that was judged before
        return held if held and held.digest == new.digest else None
    return new if new.belongs_in_queue else None


def _with_decision(result: Result, entries: Sequence[Entry]) -> Result:
    if result.decided_at or result.is_deletion:
        return result
    return Case(result, entries).outcome()
