"""Look into the topics from outside: the sink, the lag and the dead letters."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, OFFSET_STORED, Consumer, Message, TopicPartition

from unbarb_shared.errors import TransportError
from unbarb_shared.records import Action, Result
from unbarb_shared.transports.kafka.cluster import TIMEOUT, Cluster, Role
from unbarb_shared.transports.kafka.inbox import identify, read_record, read_to_end
from unbarb_shared.transports.kafka.outbox import Sender

_READS: dict[str, Role] = {"classify": "raw", "neutralize": "scored", "redrive": "dead"}
_TO_THE_END = {"enable.partition.eof": True}


def results(cluster: Cluster, *, follow: bool, last: int | None = None) -> Iterator[Result]:
    """The sink's results, from the `last` of each partition. A tombstone reads as a deletion."""
    with closing(cluster.consumer("tail", **({} if follow else _TO_THE_END))) as reader:
        places = _partitions(reader, cluster.topic("moderated"), OFFSET_BEGINNING)
        if last is not None:
            for place in places:
                low, high = reader.get_watermark_offsets(place, TIMEOUT)
                place.offset = max(low, high - last)
        reader.assign(places)
        yield from map(_read_result, read_to_end(reader))


def lags(cluster: Cluster) -> dict[str, int]:
    """For each stage, and for `redrive`, how many messages wait for it."""
    waiting = {}
    for stage, role in _READS.items():
        with closing(cluster.consumer(stage)) as reader:
            places = _partitions(reader, cluster.topic(role), OFFSET_STORED)
            committed = reader.committed(places, TIMEOUT) if places else []
            bounds = [(p.offset, *reader.get_watermark_offsets(p, TIMEOUT)) for p in committed]
            waiting[stage] = sum(high - max(offset, low) for offset, low, high in bounds)
    return waiting


def dead_letters(cluster: Cluster) -> Iterator[dict[str, Any]]:
    """The dead letters that have not been sent back."""
    with closing(_dead_letter_reader(cluster)) as reader:
        for message in read_to_end(reader):
            yield {
                "key": (message.key() or b"").decode(errors="replace"),
                "topic": _header(message, "unbarb.topic"),
                "reason": _header(message, "unbarb.reason"),
                "value": (message.value() or b"").decode(errors="replace"),
            }


def redrive(cluster: Cluster) -> tuple[int, int]:
    """Send dead letters back, and return how many went and how many were out of date.

    One whose post has since been edited or deleted stays dead, or it would undo that.
    """
    with closing(_dead_letter_reader(cluster)) as reader:
        letters = list(read_to_end(reader))
        keys = {"{}:{}".format(*identify(letter)) for letter in letters}
        latest = results(cluster, follow=False) if letters else ()
        actions = {key: r.action for r in latest if (key := f"{r.source}:{r.id}") in keys}
        senders = {cluster.topic(role): Sender(cluster, role) for role in ("raw", "scored")}
        sent = 0
        for letter in letters:
            sender = senders.get(_header(letter, "unbarb.topic"))
            if (
                sender
                and actions.get("{}:{}".format(*identify(letter)), Action.ERROR) is Action.ERROR
            ):
                sent += sender.send(letter.key(), letter.value())
        for sender in senders.values():
            sender.flush()
        ends = {letter.partition(): letter for letter in letters}
        for letter in ends.values():
            reader.commit(message=letter, asynchronous=False)
    return sent, len(letters) - sent


def _dead_letter_reader(cluster: Cluster) -> Consumer:
    reader = cluster.consumer("redrive", **_TO_THE_END)
    reader.assign(_partitions(reader, cluster.topic("dead"), OFFSET_STORED))
    return reader


def _partitions(reader: Consumer, topic: str, offset: int) -> list[TopicPartition]:
    found = reader.list_topics(topic, TIMEOUT).topics[topic]
    if not found.partitions and not topic.endswith(".dead"):
        raise TransportError(f"there is no topic {topic} yet: start a stage first")
    return [TopicPartition(topic, number, offset) for number in found.partitions]


def _header(message: Message, name: str) -> str:
    value = dict(message.headers() or ()).get(name) or ""
    return value if isinstance(value, str) else value.decode(errors="replace")


def _read_result(message: Message) -> Result:
    try:
        return read_record(Result, message)
    except ValueError as error:
        raise TransportError(f"the sink holds something other than a result: {error}") from None
