"""One replica's share of its group's partitions: the batch in hand, and its offsets."""

import logging
import time
from typing import Any

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition

from unbarb_shared.records import next_sequence
from unbarb_shared.transports.kafka import reading
from unbarb_shared.transports.kafka.cluster import Cluster, patiently, raise_if_permanent
from unbarb_shared.transports.kafka.messages import PartitionNote, Place, place_of
from unbarb_shared.worker.loop import BATCH_CHARACTERS

logger = logging.getLogger(__name__)

_CHUNK = 256


class Share:
    """Partitions come and go only inside `fetch`."""

    def __init__(self, cluster: Cluster, stage: str, topics: list[str]) -> None:
        self.joined = False
        """Whether the group has given this replica its share, which may be empty."""
        self.spans: dict[Place, range] = {}
        """The offsets of the batch in hand."""
        self.notes: dict[Place, PartitionNote] = {}
        self._arrived: list[Message] = []
        self._left: dict[Place, range] = {}
        self._lags: dict[Place, int] = {}
        self._member_id: str | None = None
        self._consumer = cluster.consumer(stage)
        self._consumer.subscribe(topics, on_assign=self._gained, on_revoke=self._lost)

    @property
    def lag(self) -> int:
        """The messages that waited in this replica's partitions after its last commit."""
        return sum(self._lags.copy().values())

    def fetch(self, most: int, wait: float) -> list[Message]:
        """The messages for the next batches."""
        self._fill(most, wait)
        starts, ends = {}, {}
        for message in reversed(self._arrived):
            starts[place := place_of(message)] = message.offset() or 0
            if place not in ends:
                # A partition's end counts too, or a transaction's last marker would show as lag.
                ends[place] = reading.next_offset(message)
        self._left = {place: range(start, ends[place]) for place, start in starts.items()}
        if new := [place for place in self._left if place not in self.notes]:
            self.notes |= {
                at: PartitionNote.parse(it.metadata) for at, it in self.committed(new).items()
            }
        return [message for message in self._arrived if not message.error()]

    def begin_batch(self, stops: dict[Place, int]) -> None:
        """Take in hand what is left of the last fetch, but in these partitions only up to there."""
        left = self._left
        self.spans = {at: range(span.start, stops.get(at, span.stop)) for at, span in left.items()}
        self._left = {at: range(stop, left[at].stop) for at, stop in stops.items()}

    def claim(self, results: int) -> int:
        """Note the batch as under way, and return the first `sequence` for its results.

        A successor reads the note, so its numbers are higher whatever its clock says.
        """
        notes = {place: self.notes[place] for place in self.spans}
        first = next_sequence(max(note.last_sequence for note in notes.values()))
        for place, note in notes.items():
            note.claimed_to = max(note.claimed_to, self.spans[place].stop)
            note.last_sequence = first + results
        return first

    def committed(self, places: list[Place]) -> dict[Place, TopicPartition]:
        """The group's offsets, whoever committed them."""
        asked = [TopicPartition(*place) for place in places]
        found = patiently(lambda: reading.committed(self._consumer, asked))
        return {(offset.topic, offset.partition): offset for offset in found}

    def offsets(self, *, after_batch: bool = True) -> list[TopicPartition]:
        """What to commit."""
        return [
            TopicPartition(
                *place,
                span.stop if after_batch else span.start,
                self.notes[place].model_dump_json(exclude_defaults=True),
            )
            for place, span in self.spans.items()
        ]

    def membership(self) -> Any:
        """What a transaction shows the broker. None once the group has dropped this replica.

        A dropped replica's member id is blank, which the broker would accept without a check.
        """
        membership = self._consumer.consumer_group_metadata()
        return membership if self._consumer.memberid() == self._member_id else None

    def commit(self, *, after_batch: bool = True) -> bool:
        """False if the group refuses, as it does when the partitions have gone to another."""
        offsets = self.offsets(after_batch=after_batch)
        try:
            done = self._consumer.commit(offsets=offsets, asynchronous=False)
        except KafkaException as error:
            raise_if_permanent(error.args[0])
            logger.warning("Kafka refused this replica's offsets: %s", error.args[0].name())
            return False
        return not any(offset.error for offset in done)

    def advance(self) -> None:
        """Call once the batch is committed."""
        for place, span in self.spans.items():
            _, high = self._consumer.get_watermark_offsets(TopicPartition(*place), cached=True)
            self._lags[place] = max(0, high - span.stop)

    def rewind(self) -> None:
        """Read the batch again, unless its commit went through after all."""
        for place, found in self.committed(list(self.spans)).items():
            offset = max(self.spans[place].start, found.offset)
            patiently(lambda: self._consumer.seek(TopicPartition(*place, offset)), 30)  # noqa: B023

    def close(self) -> None:
        """Leave the group, so that the others take over at once."""
        self._consumer.close()

    def _fill(self, most: int, wait: float) -> None:
        self._arrived = []
        count, timeout, size, deadline = 1, reading.IDLE_SECONDS, 0, None
        while count > 0 and size < BATCH_CHARACTERS:
            arrived = list(filter(reading.has_place, self._consumer.consume(count, timeout)))
            self._arrived += arrived
            if len(arrived) < count:
                break
            size += sum(map(len, arrived))
            deadline = deadline or time.monotonic() + wait
            # Fewer at a time when they are large, so that one call cannot overshoot by much.
            fitting = BATCH_CHARACTERS * len(self._arrived) // (size + 1) // 4 + 1
            count = min(_CHUNK, fitting, most - len(self._arrived))
            timeout = max(0.0, deadline - time.monotonic())

    def _gained(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self.joined, self._member_id = True, consumer.memberid() or "none"
        if partitions:
            logger.info("took partitions %s", sorted(place.partition for place in partitions))

    def _lost(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        gone = {(place.topic, place.partition) for place in partitions}
        self._arrived[:] = [message for message in self._arrived if place_of(message) not in gone]
        for place in gone:
            self._lags.pop(place, None)
            self.notes.pop(place, None)
