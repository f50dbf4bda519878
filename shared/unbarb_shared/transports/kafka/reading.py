"""Read a stretch of a topic, outside any consumer group."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import closing

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from unbarb_shared.errors import TransportError
from unbarb_shared.transports.kafka import topics
from unbarb_shared.transports.kafka.cluster import TIMEOUT, Cluster, patiently, raise_if_permanent

logger = logging.getLogger(__name__)

IDLE_SECONDS = 0.1

Spans = dict[int, range]
"""A range of offsets for each partition."""


def held(cluster: Cluster, topic: str, *, waiting_for: str | None = None) -> Spans:
    """The offsets that a topic holds now, or those of them that a stage has yet to commit.

    Open transactions are included, since committed messages can lie behind them.
    """
    seconds = cluster.options.connect_timeout
    places = [TopicPartition(topic, number) for number in topics.partitions(cluster, topic)]
    uncommitted = {"isolation.level": "read_uncommitted"}
    with closing(cluster.consumer(waiting_for or "tail", **uncommitted)) as reader:

        def span(place: TopicPartition) -> range:
            low, high = patiently(lambda: reader.get_watermark_offsets(place, TIMEOUT), seconds)
            return range(max(low, place.offset), high)

        if waiting_for and places:
            places = patiently(lambda: committed(reader, places), seconds)
        return {place.partition: span(place) for place in places}


def committed(consumer: Consumer, places: list[TopicPartition]) -> list[TopicPartition]:
    """The group's offsets, each negative where there is none. Raises KafkaException."""
    found = consumer.committed(places, TIMEOUT)
    if errors := [place.error for place in found if place.error]:
        raise KafkaException(errors[0])
    return found


def read(cluster: Cluster, topic: str, spans: Mapping[int, range]) -> Iterator[Message]:
    """The committed messages at these offsets. It waits for a span that is not yet written."""
    unfinished = {number: span for number, span in spans.items() if span}
    if not unfinished:
        return
    with closing(cluster.consumer("tail", **{"auto.offset.reset": "earliest"})) as reader:
        reader.assign([TopicPartition(topic, n, span.start) for n, span in unfinished.items()])
        while unfinished:
            message = reader.poll(IDLE_SECONDS)
            if message is None or not has_place(message):
                continue
            number = message.partition() or 0
            if span := unfinished.get(number):
                if not message.error() and (message.offset() or 0) in span:
                    yield message
                if next_offset(message) >= span.stop:
                    del unfinished[number]
                    reader.pause([TopicPartition(topic, number)])


def has_place(message: Message) -> bool:
    """Whether it is a message or a partition's end. Anything else is logged, or raised."""
    error = message.error()
    if not error or error.code() == KafkaError._PARTITION_EOF:
        return True
    raise_if_permanent(error)
    if error.fatal():
        raise TransportError(f"Kafka: {error.str()}")
    logger.warning("Kafka: %s", error.str())
    return False


def next_offset(message: Message) -> int:
    """Where reading goes on after a message, or after a partition's end."""
    return (message.offset() or 0) + (not message.error())
