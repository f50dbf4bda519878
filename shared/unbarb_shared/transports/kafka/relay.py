"""Both ends of a stage on Kafka. They are one object because they share a transaction."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Generic, Protocol

from confluent_kafka import Message

from unbarb_shared import wire
from unbarb_shared.records import Result
from unbarb_shared.transports.kafka import batches, dead_letters, envelope, reading
from unbarb_shared.transports.kafka.cluster import Cluster, Role
from unbarb_shared.transports.kafka.messages import PartitionNote, Place, Reading
from unbarb_shared.transports.kafka.outbox import RecordWriter
from unbarb_shared.transports.kafka.sender import Outgoing, Sender, TransactionalSender
from unbarb_shared.transports.kafka.share import Share
from unbarb_shared.transports.options import RelayOptions

logger = logging.getLogger(__name__)


class Reader(Protocol[wire.P]):
    """Turns the messages of its topics into records."""

    topics: list[str]

    def read(
        self, messages: Sequence[Message], notes: dict[Place, PartitionNote]
    ) -> list[Reading[wire.P]]: ...


class OtherSinks(Protocol):
    """Whatever takes results besides a topic. A review queue may be among them."""

    def publish(self, results: Sequence[Result], first_sequence: int) -> Sequence[Result]:
        """Deliver, and return the results with moderators' decisions applied."""

    def standing(self, posts: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Result]:
        """By source and id, what moderators' decisions leave these posts with, if anything."""

    def close(self) -> None: ...


class Relay(Generic[wire.P]):
    """A worker's inbox and its outbox. It writes to a topic, to other `sinks`, or to both.

    Transactions keep a replica that stalled from writing to a topic. Nothing can keep it from
    writing to another sink, so there it asks before it writes, numbers its results below any
    successor's, and repairs what came late.
    """

    def __init__(
        self,
        cluster: Cluster,
        stage: str,
        reader: Reader[wire.P],
        options: RelayOptions,
        writer: RecordWriter | None = None,
        sinks: OtherSinks | None = None,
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
        # Only `neutralize` reads `scored`, and it sees no aborted batch.
        self._may_repeat = not (self._transactions and writer and writer.role == "scored")
        self._batch: list[Reading[Any]] = []
        self._later: list[Reading[wire.P]] = []
        self._letters: dict[int, str] = {}
        self._unsent: list[Outgoing] = []
        self._repaired_to: dict[Place, int] = {}
        self._first_sequence = 0
        self._is_closed = False
        self.share = Share(cluster, stage, reader.topics)
        self.oldest_timestamp: float | None = None
        """When the first message of the batch was produced."""

    def take(self, most: int, wait: float) -> list[wire.P]:
        """The next batch, which is never None: a topic has no end."""
        self._unsent, self._repaired_to = [], {}
        readings = self._later or self._read(self.share.fetch(most, wait))
        stops = batches.stops(readings) if self._may_repeat else {}
        batch, self._later = batches.split(readings, stops)
        self.share.begin_batch(stops)
        self.oldest_timestamp = batch[0].message.timestamp()[1] / 1000 if batch else None
        records = self._take_in_hand(batch)
        if records and not self._is_fenced:
            self._first_sequence = self.share.claim(len(records))
        elif self.share.spans and not records:
            self._settle(self.share.commit())
        return records

    def unreadable(self) -> dict[int, str]:
        """Why messages of the last batch could not be decoded, by index."""
        return {index: read.problem for index, read in enumerate(self._batch) if read.problem}

    def holds_batch(self) -> bool:
        """Commits no progress, which the group allows only to the partitions' owner."""
        return self._is_fenced or self.share.commit(after_batch=False) or self._settle(False)

    def save_dead_letters(self, reasons: dict[int, str]) -> None:
        """Each message goes to the dead-letter topic as it came."""
        topic = self._cluster.topic("dead")
        if reasons:
            logger.warning("%d dead letters; the last: %s", len(reasons), reasons[max(reasons)])
        self._letters |= {i: dead_letters.name_of(self._batch[i].message) for i in reasons}
        self._write([dead_letters.letter(topic, self._batch[i], why) for i, why in reasons.items()])

    def deliver(self, records: Sequence[Any]) -> None:
        """What is for a topic waits for the transaction in `commit`."""
        if self._sinks:
            records = self._sinks.publish(records, self._first_sequence)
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
            delivered = max(found.offset, PartitionNote.parse(found.metadata).claimed_to)
            span = range(self._repaired_to.get(place, batch.stop), delivered)
            self._repaired_to[place] = max(span.start, span.stop)
            messages = reading.read(self._cluster, topic, {number: span})
            newer += [message for message in messages if message.key() in keys]
        latest = batches.latest(self._read(newer))
        self._first_sequence -= len(latest)  # a sink that compares the numbers needs no repair
        return self._take_in_hand(latest)

    def close(self) -> None:
        """The worker calls this for each end."""
        if not self._is_closed:
            self._is_closed = True
            try:
                self.share.close()
            finally:
                if self._sinks:
                    self._sinks.close()

    def _read(self, messages: list[Message]) -> list[Reading[wire.P]]:
        if self._reader.topics == [self._cluster.topic("scored")]:
            messages = dead_letters.without_outdated_retries(self._cluster, messages)
        return self._reader.read(messages, self.share.notes)

    def _take_in_hand(self, batch: list[Reading[Any]]) -> list[Any]:
        """Each notice of a decision gives way to the result that now stands, or to nothing."""
        decided = {batches.post_of(read) for read in batch if batches.is_notice(read)}
        standing = self._sinks.standing(decided) if self._sinks and decided else {}
        self._batch, self._letters = [], {}
        for read in batch:
            if not (decided and batches.is_notice(read)):
                self._batch.append(read)
            elif result := standing.get(batches.post_of(read)):
                self._batch.append(Reading(result, read.message))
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
            self._later = []
            self.share.rewind()
        return committed
