"""Produce records, and know that each one arrived."""

import logging
from collections.abc import Sequence
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message

from unbarb_shared import wire
from unbarb_shared.errors import TransportError
from unbarb_shared.records import PRIVATE_FIELDS, Record
from unbarb_shared.transports.kafka.cluster import TIMEOUT, Cluster, Role

logger = logging.getLogger(__name__)

_TOO_LARGE = "the record is larger than Kafka's message.max.bytes"
_LONGEST_KEY_PART = 1000


class Sender:
    """A producer for one topic."""

    def __init__(self, cluster: Cluster, role: Role) -> None:
        self._producer = cluster.producer()
        self._topic = cluster.topic(role)
        self._failure: KafkaError | None = None

    def send(self, key: str | bytes | None, value: bytes | None, **extra: Any) -> bool:
        """Queue a message. False if it is too large."""
        while True:
            try:
                self._producer.produce(self._topic, value, key, on_delivery=self._report, **extra)
                return True
            except BufferError:
                self._producer.poll(0.05)
            except KafkaException as error:
                if error.args[0].code() == KafkaError.MSG_SIZE_TOO_LARGE:
                    return False
                raise TransportError(f"{self._topic}: {error.args[0].str()}") from None

    def flush(self) -> None:
        """Wait, through any outage, until the broker has everything that was queued."""
        while waiting := self._producer.flush(TIMEOUT):
            logger.warning("waiting for Kafka to take %d messages for %s", waiting, self._topic)
        if self._failure:
            raise TransportError(f"{self._topic}: {self._failure.str()}")

    def _report(self, error: KafkaError | None, message: Message) -> None:
        if error:
            self._failure = error


class KafkaOutbox:
    """Keyed by `source:id`, so a post's edits stay in order and a repeat overwrites itself."""

    def __init__(self, cluster: Cluster, role: Role, *, with_text: bool = True) -> None:
        self._sender = Sender(cluster, role)
        self._is_sink = role == "moderated"
        self._left_out = None if with_text else PRIVATE_FIELDS

    def deliver(self, records: Sequence[Record]) -> None:
        """Return once the broker has every record."""
        for record in records:
            if not self._send(record):
                self._send(_too_large(record))
        self._sender.flush()

    def close(self) -> None:
        """Nothing is ever left in the queue."""

    def _send(self, record: Record) -> bool:
        is_tombstone = self._is_sink and record.op == "delete"
        value = None if is_tombstone else wire.encode(record, self._left_out)
        return self._sender.send(f"{record.source}:{record.id}", value)


def _too_large(record: Record) -> Record:
    source, id = record.source[:_LONGEST_KEY_PART], record.id[:_LONGEST_KEY_PART]
    return record.failure(_TOO_LARGE, source=source, id=id, op=record.op)
