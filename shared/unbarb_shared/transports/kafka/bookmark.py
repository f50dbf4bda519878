"""How far `extract` has sent its files, kept in the cluster, since a container has no disk."""

import logging
from contextlib import suppress

from confluent_kafka import KafkaException, TopicPartition

from unbarb_shared.errors import TransportError
from unbarb_shared.transports.kafka import reading
from unbarb_shared.transports.kafka.cluster import TIMEOUT, Cluster, patiently

logger = logging.getLogger(__name__)


class GroupBookmark:
    """A note on the offset of a group that reads nothing. It goes when the topic is deleted."""

    def __init__(self, cluster: Cluster, job: str) -> None:
        self._cluster = cluster
        self._stage = f"extract.{job}"
        self._topic = cluster.topic("raw")
        self._consumer = cluster.consumer(self._stage)
        self._is_allowed = True

    def read(self) -> str:
        """What was last written, or the empty string."""
        place, seconds = TopicPartition(self._topic, 0), self._cluster.options.connect_timeout
        try:
            [found] = patiently(lambda: reading.committed(self._consumer, [place]), seconds)
        except TransportError as error:
            self._go_without(error)
            return ""
        return found.metadata or ""

    def write(self, position: str) -> None:
        """Wait, through any outage, until the cluster has it."""
        offsets = [TopicPartition(self._topic, 0, 0, position)]
        try:
            if self._is_allowed:
                patiently(lambda: self._consumer.commit(offsets=offsets, asynchronous=False))
        except TransportError as error:
            self._go_without(error)

    def discard(self) -> None:
        """Remove the group too, if that is allowed: monitors would show it as lagging."""
        self.write("")
        self._consumer.close()
        group = self._cluster.group(self._stage)
        deleting = self._cluster.admin.delete_consumer_groups([group], request_timeout=TIMEOUT)
        with suppress(KafkaException):
            deleting[group].result()

    def _go_without(self, error: TransportError) -> None:
        """An ACL may let `extract` do nothing but produce."""
        logger.warning("the cluster keeps no position, so only --resume can go on: %s", error)
        self._is_allowed = False
