"""Produce messages, and know that each one arrived."""

import logging
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException, Message, Producer, TopicPartition

from unbarb_shared.errors import TransportError
from unbarb_shared.transports.kafka import topics
from unbarb_shared.transports.kafka.cluster import (
    TIMEOUT,
    Cluster,
    Role,
    raise_if_permanent,
)
from unbarb_shared.transports.kafka.envelope import Headers

logger = logging.getLogger(__name__)

_USUAL_LIMIT = 1_000_000
_CLIENT_LIMITS = range(1000, 1_000_000_000)
_BATCH_OVERHEAD = 128
_SIZE_REFUSALS = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)
_PLAIN = {"message.timeout.ms": 0}  # outlast any outage
_TRANSACTIONAL = {
    # A killed replica's open transaction holds up its partitions for this long.
    "transaction.timeout.ms": 10_000,
    "retry.backoff.ms": 5,  # a transaction often has to wait for the end of the one before
}


class Outgoing(NamedTuple):
    """A message to produce. `smaller` gives what to try in its place if it is too large."""

    topic: str
    key: str | bytes | None
    value: bytes | None
    headers: Headers
    smaller: Callable[[], Iterator["Outgoing"]] = lambda: iter(())


@contextmanager
def _unwrapping_fatal_errors() -> Iterator[None]:
    """confluent-kafka raises SystemError if a callback follows a fatal error, such as fencing."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        raise cause or error from None


class Sender:
    """An idempotent producer, whose size limit follows its topics'."""

    def __init__(self, cluster: Cluster, writes: Mapping[str, Role]) -> None:
        self._cluster = cluster
        self._topics = list(writes)
        self._failure: KafkaError | None = None
        found = [topics.prepare(cluster, role, name, writes=True) for name, role in writes.items()]
        self._limit = self._limit_under(found)
        self._producer = self._start()

    def send(self, messages: Sequence[Outgoing]) -> None:
        """Wait, through any outage, until the broker has every message."""
        while True:
            try:
                return self._produce(messages)
            except KafkaException as failure:
                error = self._failure or failure.args[0]
                if error.code() not in _SIZE_REFUSALS:
                    raise TransportError(f"{', '.join(self._topics)}: {error.str()}") from None
                self._lower_limit()

    def _start(self) -> Producer:
        return self._cluster.producer(_PLAIN, {"message.max.bytes": self._limit})

    @_unwrapping_fatal_errors()
    def _produce(self, messages: Sequence[Outgoing]) -> None:
        self._failure = None
        for message in messages:
            if not self._queue(message) and not any(map(self._queue, message.smaller())):
                raise TransportError(f"{message.topic} takes no message as large as a result")
        while waiting := self._producer.flush(TIMEOUT):
            logger.warning("waiting for Kafka to take %d messages", waiting)
        if self._failure:
            raise KafkaException(self._failure)

    def _queue(self, message: Outgoing) -> bool:
        """False if it is too large."""
        topic, key, value, headers, _ = message
        while True:
            try:
                self._producer.produce(topic, value, key, headers=headers, on_delivery=self._report)
                return True
            except BufferError:
                self._producer.poll(0.05)
            except KafkaException as error:
                if error.args[0].code() == KafkaError.MSG_SIZE_TOO_LARGE:
                    return False
                raise

    def _report(self, error: KafkaError | None, message: Message) -> None:
        self._failure = self._failure or error

    def _limit_under(self, found: Sequence[Mapping[str, str]]) -> int:
        """The broker's limit is on a batch of messages, and this setting bounds batches too."""
        ours = self._cluster.settings("producer").get("message.max.bytes")
        theirs = [int(s["max.message.bytes"]) - _BATCH_OVERHEAD for s in found if s]
        limit = min([*theirs, *([int(ours)] if ours else [])], default=_USUAL_LIMIT)
        return min(max(limit, _CLIENT_LIMITS.start), _CLIENT_LIMITS.stop)

    def _lower_limit(self) -> None:
        """A topic's limit has changed, or the cluster does not show it."""
        shown = self._limit_under([topics.settings(self._cluster, name) for name in self._topics])
        self._limit = shown if shown < self._limit else self._limit // 2
        if self._limit not in _CLIENT_LIMITS:
            raise TransportError(f"{', '.join(self._topics)}: max.message.bytes is too small")
        logger.warning("Kafka refused a batch for its size; keeping to %d bytes", self._limit)
        self._producer.purge()
        self._producer = self._start()


class TransactionalSender(Sender):
    """Writes a batch and the offsets that it came from as one."""

    def __init__(self, cluster: Cluster, writes: Mapping[str, Role], stage: str) -> None:
        self._id = f"{cluster.group(stage)}.{uuid.uuid4().hex}"
        self._has_started = False
        super().__init__(cluster, writes)

    def commit(
        self, messages: Sequence[Outgoing], offsets: list[TopicPartition], member: Any
    ) -> bool:
        """False if the batch must be read again, by this replica or by its successor."""
        producer, self._failure = self._producer, None
        try:
            producer.begin_transaction()
            # The offsets go first. A replica that has lost its partitions is refused here, before
            # it writes anything that a reader of uncommitted messages could see. And from here on,
            # a successor cannot start until this transaction has ended or been fenced.
            _finish(lambda: producer.send_offsets_to_transaction(offsets, member, TIMEOUT))
            self._produce(messages)
            _finish(lambda: producer.commit_transaction(TIMEOUT))
        except KafkaException as failure:
            self._recover(self._failure or failure.args[0])
            return False
        return True

    def _recover(self, error: KafkaError) -> None:
        logger.warning("a batch was not committed, and will be read again: %s", error.name())
        raise_if_permanent(error)
        if error.code() in _SIZE_REFUSALS:
            self._lower_limit()
            return
        try:
            _finish(lambda: self._producer.abort_transaction(TIMEOUT))
        except KafkaException:  # fenced; a new producer with its id ends what it left open
            self._producer = self._start()

    def _start(self) -> Producer:
        fixed = {"message.max.bytes": self._limit, "transactional.id": self._id}
        producer = self._cluster.producer(_TRANSACTIONAL, fixed)
        seconds = self._cluster.options.connect_timeout
        try:
            if self._has_started:
                _finish(lambda: producer.init_transactions(TIMEOUT))
            else:
                producer.init_transactions(seconds)
        except KafkaException as error:
            raise TransportError(
                f"cannot use Kafka's transactions ({error.args[0].str()}): allow the transactional "
                "ids 'unbarb.*', and on under three brokers lower transaction.state.log."
                "replication.factor and .min.isr; or give --no-transactions"
            ) from None
        self._has_started = True
        return producer


def _finish(step: Callable[[], None]) -> None:
    """A step of a transaction that timed out is still under way, and is resumed by asking again."""
    while True:
        try:
            with _unwrapping_fatal_errors():
                return step()
        except KafkaException as error:
            if not error.args[0].retriable():
                raise
            logger.warning("waiting for Kafka: %s", error.args[0].name())
