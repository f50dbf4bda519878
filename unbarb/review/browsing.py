"""What moderators read: pages of items, the next item for each of them, and the log."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, Select, delete, insert, select

from unbarb.review import store
from unbarb.review.case import REQUESTS, Entry, Kind
from unbarb.review.database import Database
from unbarb.review.queue import ReviewQueue
from unbarb.review.schema import claims, items, log
from unbarb.review.store import Stored
from unbarb_shared.records import Result

CLAIM_SECONDS = 90


class Item(Result):
    """A post's result as it now stands, with its place in the queue and its history."""

    number: int
    kind: Kind
    waiting: bool
    queued_at: datetime
    version: str = Field(description="Send it with a decision.")
    history: list[Entry] = Field(description="This text's appeals, reports and decisions.")

    @classmethod
    def of(cls, stored: Stored) -> Self:
        """As the API shows it."""
        case = stored.case
        place = {"number": stored.number, "queued_at": stored.queued_at, "kind": case.kind}
        state = {"waiting": case.is_waiting, "version": case.version, "history": case.history}
        return cls.model_validate(dict(case.outcome()) | place | state)


class Filter(BaseModel):
    """An item must match all that are given."""

    model_config = ConfigDict(extra="forbid")

    decided: bool = Field(default=False, description="The decided items, not the waiting ones.")
    kind: Kind | None = None
    label: str | None = Field(default=None, max_length=200, description="One of the model's.")
    community: str | None = None
    search: str | None = Field(
        default=None, max_length=200, description="Words, each in the text, the id or the author."
    )


class Page(BaseModel):
    """Items, the most urgent first, and among those the oldest first."""

    items: list[Item]
    next: str | None = Field(description="Send it as `after` for the next page.")


class LogPage(BaseModel):
    """Decisions, undos, appeals, reports and deletions, the newest first."""

    entries: list[Entry]
    next: str | None = Field(description="Send it as `after` for the next page.")


def page_of_items(database: Database, wanted: Filter, limit: int, after: str | None) -> Page:
    """A page starts from the last one's place, so items that come and go do not shift it."""
    urgency, number = map(int, (after or "0.0").split("."))
    # Asked for both in one query, SQLite reads through all the items of that urgency.
    rest = (items.c.urgency == urgency) & (items.c.number > number)
    found: list[Item] = []
    with database.reading() as connection:
        for part in (rest, items.c.urgency > urgency):
            found += _items(connection, _matching(wanted).where(part).limit(limit + 1 - len(found)))
    last = found[limit - 1] if len(found) > limit else None
    return Page(items=found[:limit], next=f"{last.kind.urgency}.{last.number}" if last else None)


def page_of_log(database: Database, limit: int, after: int | None) -> LogPage:
    """Who did what, and when."""
    query = select(log).order_by(log.c.number.desc()).limit(limit + 1)
    with database.reading() as connection:
        rows = connection.execute(query.where(log.c.number < after) if after else query)
        found = [store.entry_from(row) for row in rows]
    last = found[limit - 1] if len(found) > limit else None
    return LogPage(entries=found[:limit], next=str(last.number) if last else None)


def claim_next(
    queue: ReviewQueue,
    moderator: str,
    wanted: Filter,
    skipped: Sequence[int] = (),
    preferred: int | None = None,
) -> Item | None:
    """The first item that nobody else has open, or `preferred` if that is still to be had."""
    now = queue.clock()
    taken = select(claims.c.item).where(claims.c.moderator != moderator, claims.c.until > now)
    free = _matching(wanted).where(items.c.number.not_in(taken))
    first = free.with_only_columns(items.c.number).where(items.c.number.not_in(skipped)).limit(1)
    number = preferred
    while True:
        if number is None:
            with queue.database.reading() as connection:  # a search must not hold up the writers
                number = connection.scalar(first)
        with queue.database.writing() as connection:
            connection.execute(delete(claims).where(claims.c.moderator == moderator))
            if number is None:
                return None
            if found := _items(connection, free.where(items.c.number == number)):
                claim = {"moderator": moderator, "item": number, "until": now + CLAIM_SECONDS}
                connection.execute(insert(claims).values(claim))
                return found[0]
        number = None


def _matching(wanted: Filter) -> Select[Any]:
    query = select(items).where(items.c.waiting == (not wanted.decided))
    if wanted.kind in REQUESTS and not wanted.decided:
        # A withheld post that is appealed keeps its earlier place, and is found here too.
        query = query.where(items.c.request == wanted.kind)
    elif wanted.kind:
        query = query.where(items.c.urgency == wanted.kind.urgency)
    if wanted.label:
        label = store.labels_column([wanted.label])
        query = query.where(items.c.labels.contains(label, autoescape=True))
    if wanted.community:
        query = query.where(items.c.community == store.community_column(wanted.community))
    for word in store.folded(wanted.search or "").split():
        query = query.where(items.c.searched.contains(word, autoescape=True))
    return query.order_by(items.c.urgency, items.c.number)


def _items(connection: Connection, query: Select[Any]) -> list[Item]:
    found = store.stored_from(connection, connection.execute(query))
    return [Item.of(stored) for stored in found.values()]
