"""How much waits, for how long, and how often moderators overturn each label."""

from collections import Counter

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from unbarb.review import store
from unbarb.review.case import REQUESTS, Kind
from unbarb.review.queue import ReviewQueue
from unbarb.review.schema import items

_MOST_COMMUNITIES = 100


class LabelRecord(BaseModel):
    """A release overturns a post's labels, and a correction those that it leaves out."""

    decided: int
    overturned: int


class Summary(BaseModel):
    """The state of the queue."""

    waiting: int
    kinds: dict[Kind, int] = Field(description="A post under appeal may count under two.")
    communities: dict[str, int] = Field(description=f"The {_MOST_COMMUNITIES} where most wait.")
    oldest_wait_seconds: float | None
    decided: int
    labels: dict[str, LabelRecord] = Field(description="For the model's labels on decided items.")


def summarize(queue: ReviewQueue) -> Summary:
    """It counts every item, from the indexes alone."""
    count = func.count()
    waiting = select(count).where(items.c.waiting)
    by_kind = waiting.add_columns(items.c.urgency, func.min(items.c.number))
    by_community = waiting.add_columns(items.c.community).group_by(items.c.community)
    largest = by_community.order_by(count.desc(), items.c.community).limit(_MOST_COMMUNITIES)
    with queue.database.reading() as connection:
        rows = connection.execute(by_kind.group_by(items.c.urgency)).all()
        kinds = dict.fromkeys(Kind, 0) | {list(Kind)[urgency]: n for n, urgency, _ in rows}
        for request in REQUESTS:
            asked = waiting.where(items.c.request == request)
            kinds[Kind(request)] = connection.scalar(asked) or 0
        firsts = items.c.number.in_([first for *_, first in rows])
        oldest = connection.scalar(select(func.min(items.c.queued_at)).where(firsts))
        decided, labels = _decided(connection)
        return Summary(
            waiting=sum(n for n, *_ in rows),
            kinds=kinds,
            communities={name: n for n, name in connection.execute(largest) if name},
            oldest_wait_seconds=None if oldest is None else max(0, round(queue.clock() - oldest)),
            decided=decided,
            labels=labels,
        )


def _decided(connection: Connection) -> tuple[int, dict[str, LabelRecord]]:
    columns = items.c.labels, items.c.overturned
    groups = select(func.count(), *columns).where(~items.c.waiting).group_by(*columns)
    total = 0
    decided: Counter[str] = Counter()
    overturned: Counter[str] = Counter()
    for count, given, removed in connection.execute(groups):
        total += count
        decided.update(dict.fromkeys(store.labels_from(given), count))
        overturned.update(dict.fromkeys(store.labels_from(removed), count))
    return total, {
        label: LabelRecord(decided=count, overturned=overturned[label])
        for label, count in decided.most_common()
    }
