"""Consume records, and commit them only once they are delivered."""

import logging
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Generic

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from unbarb_shared import wire
from unbarb_shared.errors import TransportError
from unbarb_shared.transports.kafka.cluster import TIMEOUT, Cluster, Role
from unbarb_shared.transports.kafka.outbox import Sender
from unbarb_shared.worker.loop import BATCH_CHARACTERS

logger = logging.getLogger(__name__)

_IDLE_SECONDS = 0.1
_CHUNK = 256
_PERMANENT_ERRORS = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)
_LONGEST_REASON = 500


class KafkaInbox(Generic[wire.P]):
    """One replica's share of a topic."""

    def __init__(self, cluster: Cluster, role: Role, stage: str, kind: type[wire.P]) -> None:
        self._cluster = cluster
        self._topic = cluster.topic(role)
        self._stage = stage
        self._kind = kind
        self._batch: list[Message] = []
        self._unreadable: dict[int, str] = {}
        self._most = 0
        self._overtaken: list[Message] = []
        self._repairing = False
        self.joined = False
        """Whether the group has given this replica its share, which may be empty."""
        self.lag = 0
        """The messages that waited in this replica's partitions after its last commit."""
        self.oldest_timestamp: float | None = None
        """When the oldest message of the batch was produced."""
        self._lags: dict[int, int] = {}
        self._consumer = cluster.consumer(stage)
        self._consumer.subscribe([self._topic], on_assign=self._gained, on_revoke=self._lost)

    def take(self, most: int, wait: float) -> list[wire.P]:
        """The next batch, which is never None: a topic has no end."""
        self._most, self._repairing = most, bool(self._overtaken)
        self._batch, self._overtaken = self._overtaken, []
        if not self._repairing:
            self._fill(most, wait)
        stamps = [self._batch[0].timestamp()[1] / 1000] if self._batch else []
        self.oldest_timestamp = min(stamps, default=None)
        self._unreadable = {}
        return [self._decode(index, message) for index, message in enumerate(self._batch)]

    def unreadable(self) -> dict[int, str]:
        """Why messages of the last batch could not be decoded, by index."""
        return self._unreadable

    def save_dead_letters(self, reasons: dict[int, str]) -> None:
        """Each message goes to the dead-letter topic as it came."""
        for index, reason in reasons.items():
            message = self._batch[index]
            headers = {"unbarb.topic": self._topic, "unbarb.reason": reason[:_LONGEST_REASON]}
            if not self._dead_letter_sender.send(message.key(), message.value(), headers=headers):
                headers["unbarb.topic"] = ""  # what is left of it cannot be sent back
                self._dead_letter_sender.send(message.key(), None, headers=headers)
        if reasons:
            self._dead_letter_sender.flush()

    def commit(self) -> None:
        """Commit the batch's offsets, or if that fails, prepare to repair what it overwrote."""
        ends = {message.partition() or 0: (message.offset() or 0) + 1 for message in self._batch}
        offsets = [TopicPartition(self._topic, partition, end) for partition, end in ends.items()]
        try:
            if not self._repairing:
                self._consumer.commit(offsets=offsets, asynchronous=False)
                self._note_lag(offsets)
                return
        except KafkaException as error:
            logger.warning("a batch was delivered but not committed: %s", error.args[0].name())
        self._overtaken = list(self._later_versions(offsets))

    def close(self) -> None:
        """Leave the group, so that the others take over at once."""
        self._consumer.close()

    @cached_property
    def _dead_letter_sender(self) -> Sender:
        return Sender(self._cluster, "dead")

    def _fill(self, most: int, wait: float) -> None:
        count, timeout, size, deadline = 1, _IDLE_SECONDS, 0, None
        while count > 0 and size < BATCH_CHARACTERS:
            arrived = [m for m in self._consumer.consume(count, timeout) if _is_record(m)]
            self._batch += arrived
            if len(arrived) < count:
                break
            size += sum(map(len, arrived))
            deadline = deadline or time.monotonic() + wait
            # Fewer at a time when they are large, so that one call cannot overshoot by much.
            fitting = BATCH_CHARACTERS * len(self._batch) // (size + 1) // 4 + 1
            count = min(_CHUNK, fitting, most - len(self._batch))
            timeout = max(0.0, deadline - time.monotonic())

    def _decode(self, index: int, message: Message) -> wire.P:
        try:
            return read_record(self._kind, message)
        except ValueError as error:
            place = f"{self._topic}, partition {message.partition()}, offset {message.offset()}"
            self._unreadable[index] = reason = f"{place}: {error}"
            source, id = identify(message)
            return self._kind.failure(reason, source=source, id=id)

    def _later_versions(self, ends: list[TopicPartition]) -> Iterator[Message]:
        """The newer messages for the keys of a batch that this replica may have delivered late.

        A replica that stalls loses its partitions, and its successor may deliver a post's deletion
        before the stalled one delivers the post. Delivering the newer ones again puts them last.
        """
        keys = {message.key() for message in self._batch} - {None}
        reader = self._cluster.consumer(self._stage, **{"enable.partition.eof": True})
        try:
            for end in ends:
                furthest = _committed(reader, end) + self._most  # one batch may be in work
                reader.assign([end])
                messages = read_to_end(reader, until_offset=furthest)
                yield from (message for message in messages if message.key() in keys)
        finally:
            reader.close()

    def _note_lag(self, committed: list[TopicPartition]) -> None:
        for place in committed:
            _, high = self._consumer.get_watermark_offsets(place, cached=True)
            self._lags[place.partition] = max(0, high - place.offset)
        self.lag = sum(self._lags.values())

    def _gained(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self.joined = True
        if partitions:
            logger.info("took partitions %s", sorted(place.partition for place in partitions))

    def _lost(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        gone = {place.partition for place in partitions}
        self._batch[:] = [message for message in self._batch if message.partition() not in gone]
        self._lags = {number: lag for number, lag in self._lags.items() if number not in gone}
        self.lag = sum(self._lags.values())


def identify(message: Message) -> tuple[str, str]:
    """A message's source and id by its key, for when its value does not say."""
    key = (message.key() or b"").decode(errors="replace")
    source, colon, id = key.partition(":")
    return (source, id) if colon else ("kafka", key or f"{message.partition()}-{message.offset()}")


def read_record(kind: type[wire.P], message: Message) -> wire.P:
    """A tombstone reads as a deletion. Raises ValueError."""
    source, id = identify(message)
    value = message.value()
    if value is None:
        return kind.deletion(source, id)
    return wire.decode(kind, value, source=source, id=id)


def read_to_end(reader: Consumer, until_offset: float = float("inf")) -> Iterator[Message]:
    """What the assigned partitions hold now. The consumer needs `enable.partition.eof`."""
    unfinished = {place.partition for place in reader.assignment()}
    while unfinished:
        message = reader.poll(_IDLE_SECONDS)
        if message is None:
            continue
        error = message.error()
        at_end = error and error.code() == KafkaError._PARTITION_EOF
        if at_end or (not error and (message.offset() or 0) >= until_offset):
            unfinished.discard(message.partition() or 0)
        elif _is_record(message) and message.partition() in unfinished:
            yield message


def _committed(reader: Consumer, place: TopicPartition) -> int:
    while True:
        try:
            [found] = reader.committed([TopicPartition(place.topic, place.partition)], TIMEOUT)
            return max(0, found.offset)
        except KafkaException as error:
            logger.warning("waiting for Kafka: %s", error.args[0].name())
            time.sleep(1)


def _is_record(message: Message) -> bool:
    if error := message.error():
        if error.fatal() or error.code() in _PERMANENT_ERRORS:
            raise TransportError(f"Kafka: {error.str()}")
        logger.warning("Kafka: %s", error.str())
    return not error
