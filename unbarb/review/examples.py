"""The decided items, as labelled data."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from sqlalchemy import select

from unbarb.review import store
from unbarb.review.database import Database
from unbarb.review.schema import items
from unbarb_shared.records import Result

_ROWS_A_READ = 1000


class DecidedPost(NamedTuple):
    """A post with the model's view of it, and a moderator's."""

    result: Result
    """The model's: it has the `text`, `community`, `scores`, `labels` and `action`."""
    decision: str
    """`release`, `withhold` or `edit`."""
    corrected_labels: list[str] | None
    """All the labels that apply, or None if the moderator left them alone."""


def decided_posts(address: str) -> Iterator[DecidedPost]:
    """In the order of their arrival, less any that is under appeal or was reported since."""
    decided = select(items).where(~items.c.waiting, items.c.expires_at > time.time())
    with closing(Database(address, create=False)) as database, database.reading() as connection:
        parts = connection.execute(decided.order_by(items.c.number)).partitions(_ROWS_A_READ)
        found = [
            stored for rows in parts for stored in store.stored_from(connection, rows).values()
        ]
    for case, *_ in found:
        if case.decision:
            yield DecidedPost(case.result, case.decision.event, case.decision.labels)
