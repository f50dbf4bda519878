"""Both ends of a stage on Kafka. They are one object because they share a transaction."""

import logging
from collections.abc import Sequence
from typing import Any, Generic, Protocol

from confluent_kafka import Message

from unbarb_shared import wire
from unbarb_shared.records import Record
from unbarb_shared.transports.kafka import dead_letters, envelope, reading
from unbarb_shared.transports.kafka.cluster import Cluster, Role
from unbarb_shared.transports.kafka.messages import KeyNote, Place, Reading
from unbarb_shared.transports.kafka.outbox import RecordWriter
from unbarb_shared.transports.kafka.sender import Outgoing, Sender, TransactionalSender
from unbarb_shared.transports.kafka.share import Share
from unbarb_shared.transports.options import RelayOptions
from unbarb_shared.worker.loop import Outbox

logger = logging.getLogger(__name__)


class Reader(Protocol[wire.P]):
    """Turns the messages of its topics into records."""

    topics: list[str]

    def read(
        self, messages: Sequence[Message], notes: dict[Place, KeyNote]
    ) -> list[Reading[wire.P]]: ...


class Relay(Generic[wire.P]):
    """A worker's inbox and its outbox. It writes to a topic, to other `sinks`, or to both.

    Transactions keep a replica that stalled from writing to a topic. Nothing can keep it from
    writing to another sink, so there it asks before it writes, and repairs what came late.
    """

    def __init__(
        self,
        cluster: Cluster,
        stage: str,
        reader: Reader[wire.P],
        options: RelayOptions,
        writer: RecordWriter | None = None,
        sinks: Outbox[Any] | None = None,
    ) -> None:
        self._cluster, self._reader, self._writer, self._sinks = cluster, reader, writer, sinks
        self._only_headers = frozenset(options.header)
        self._writes: dict[str, Role] = {writer.topic: writer.role} if writer else {}
        self._writes[cluster.topic("dead")] = "dead"
        self._sender: Sender | None = None
        self._transactions: TransactionalSender | None = None
        if writer and options.transactions:
            self._transactions = TransactionalSender(cluster, self._writes, stage)
        elif writer:
            self._sender = Sender(cluster, self._writes)
        self._is_fenced = bool(self._transactions and not sinks)
        self._batch: list[Reading[wire.P]] = []
        self._letters: dict[int, str] = {}
        self._unsent: list[Outgoing] = []
        self._repaired_to: dict[Place, int] = {}
        self._most = 0
        self._is_closed = False
        self.share = Share(cluster, stage, reader.topics)
        self.oldest_timestamp: float | None = None
        """When the first message of the batch was produced."""

    def take(self, most: int, wait: float) -> list[wire.P]:
        """The next batch, which is never None: a topic has no end."""
        self._most, self._unsent, self._repaired_to = most, [], {}
        messages = self.share.fetch(most, wait)
        self.oldest_timestamp = messages[0].timestamp()[1] / 1000 if messages else None
        records = self._read(messages)
        if self.share.spans and not records:
            self._settle(self.share.commit())
        return records

    def unreadable(self) -> dict[int, str]:
        """Why messages of the last batch could not be decoded, by index."""
        return {index: read.problem for index, read in enumerate(self._batch) if read.problem}

    def holds_batch(self) -> bool:
        """Commits no progress, which the group allows only to the partitions' owner."""
        if self._is_fenced or self.share.commit(after_batch=False):
            return True
        self.share.rewind()
        return False

    def save_dead_letters(self, reasons: dict[int, str]) -> None:
        """Each message goes to the dead-letter topic as it came."""
        topic = self._cluster.topic("dead")
        if reasons:
            logger.warning("%d dead letters; the last: %s", len(reasons), reasons[max(reasons)])
        self._letters = {i: dead_letters.name_of(self._batch[i].message) for i in reasons}
        self._write([dead_letters.letter(topic, self._batch[i], why) for i, why in reasons.items()])

    def deliver(self, records: Sequence[Record]) -> None:
        """What is for a topic waits for the transaction in `commit`."""
        if self._sinks:
            self._sinks.deliver(records)
        if writer := self._writer:
            self._write([writer.message(it, self._headers(i)) for i, it in enumerate(records)])

    def commit(self) -> bool:
        """False if the batch is to be read again, here or by another replica."""
        if not self._transactions:
            return self._settle(self.share.commit())
        member, offsets = self.share.membership(), self.share.offsets()
        if member is None:
            logger.warning("a batch was not committed: the group has dropped this replica")
            return self._settle(False)
        return self._settle(self._transactions.commit(self._unsent, offsets, member))

    def overtaken(self) -> list[wire.P]:
        """The newer messages for the posts of a batch that this replica may have delivered late.

        A replica that stalls loses its partitions, and its successor may deliver a post's deletion
        before the stalled one delivers the post. Delivering the newer ones again puts them last.
        """
        if self._is_fenced or self.share.commit(after_batch=False):
            return []
        keys = {read.message.key() for read in self._batch} - {None}
        newer: list[Message] = []
        for place, found in self.share.committed(list(self.share.spans)).items():
            topic, number = place
            batch = self.share.spans[place]
            written = reading.held(self._cluster, topic)[number].stop
            in_work = max(batch.start, found.offset) + self._most
            span = range(self._repaired_to.get(place, batch.stop), min(written, in_work))
            self._repaired_to[place] = max(span.start, span.stop)
            messages = reading.read(self._cluster, topic, {number: span})
            newer += [message for message in messages if message.key() in keys]
        return self._read(newer)

    def close(self) -> None:
        """The worker calls this for each end."""
        if not self._is_closed:
            self._is_closed = True
            try:
                self.share.close()
            finally:
                if self._sinks:
                    self._sinks.close()

    def _read(self, messages: list[Message]) -> list[wire.P]:
        if self._reader.topics == [self._cluster.topic("scored")]:
            messages = dead_letters.without_outdated_retries(self._cluster, messages)
        self._batch, self._letters = self._reader.read(messages, self.share.notes), {}
        return [read.record for read in self._batch]

    def _headers(self, index: int) -> envelope.Headers:
        headers = envelope.carried_headers(self._batch[index].message, self._only_headers)
        if index not in self._letters:
            return headers
        others = [pair for pair in headers if pair[0] != envelope.LETTER]
        return [*others, (envelope.LETTER, self._letters[index])]

    def _write(self, messages: list[Outgoing]) -> None:
        if self._transactions:
            self._unsent += messages
        elif messages:
            self._sender = self._sender or Sender(self._cluster, self._writes)
            self._sender.send(messages)

    def _settle(self, committed: bool) -> bool:
        if committed:
            self.share.advance()
        else:
            self.share.rewind()
        return committed
