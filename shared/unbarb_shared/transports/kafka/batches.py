"""Divide what was fetched into batches that are safe to deliver, and to deliver again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from unbarb_shared.transports.kafka import envelope
from unbarb_shared.transports.kafka.messages import Place, Reading, place_of
from unbarb_shared.worker.cutting import safe_to_repeat

Readings = list[Reading[Any]]


def post_of(read: Reading[Any]) -> tuple[str, str]:
    """The source and the id."""
    return read.record.source, read.record.id


def is_notice(read: Reading[Any]) -> bool:
    """Whether the message only says that a moderator has decided on its post."""
    return bool(envelope.header(read.message, envelope.DECIDED))


def stops(readings: Readings) -> dict[Place, int]:
    """For each partition that must be cut, the offset of the first message of the next batch."""
    partitions: dict[Place, Readings] = defaultdict(list)
    for read in readings:
        partitions[place_of(read.message)].append(read)
    found = {}
    for place, ordered in partitions.items():
        count = _ready_for_notices(ordered[: safe_to_repeat([read.record for read in ordered])])
        if count < len(ordered):
            found[place] = ordered[count].message.offset() or 0
    return found


def split(readings: Readings, at: Mapping[Place, int]) -> tuple[Readings, Readings]:
    """Those before their partition's stop, and the rest."""
    if not at:
        return readings, []
    now, later = [], []
    for read in readings:
        stop = at.get(place_of(read.message))
        if stop is None or (read.message.offset() or 0) < stop:
            now.append(read)
        else:
            later.append(read)
    return now, later


def latest(readings: Readings) -> Readings:
    """Each post's last version, to which any decision is applied anyway; else a notice for it."""
    notices_first = sorted(readings, key=is_notice, reverse=True)
    return list({post_of(read): read for read in notices_first}.values())


def _ready_for_notices(readings: Sequence[Reading[Any]]) -> int:
    """A notice waits until the review queue has had every earlier version of its post."""
    posts = set()
    for count, read in enumerate(readings):
        if (post := post_of(read)) in posts and is_notice(read):
            return count
        posts.add(post)
    return len(readings)
