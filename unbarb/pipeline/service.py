"""What a stage needs to run as a service on Kafka."""

import logging
import sys
import time
from typing import Any

from unbarb.pipeline.options import ServiceOptions
from unbarb_shared import wire
from unbarb_shared.records import Post
from unbarb_shared.transports.kafka.bookmark import GroupBookmark
from unbarb_shared.transports.kafka.cluster import Role, connect
from unbarb_shared.transports.kafka.messages import PostReader, RecordReader
from unbarb_shared.transports.kafka.outbox import KafkaOutbox, RecordWriter
from unbarb_shared.transports.kafka.relay import OtherSinks, Reader, Relay
from unbarb_shared.transports.options import MessageOptions, RelayOptions
from unbarb_shared.worker.loop import Worker

_STUCK_AFTER_SECONDS = 300


class Service:
    """One stage's topics, logs, metrics and probes."""

    def __init__(self, stage: str, options: ServiceOptions) -> None:
        from unbarb_shared.worker import monitoring  # the imports above check for its extra

        if not sys.stderr.isatty():
            logging.getLogger().handlers[0].setFormatter(monitoring.JsonFormatter(stage))
        self._stage = stage
        self._options = options
        self._metrics = monitoring.Metrics(stage)
        self._serve_probes = monitoring.serve_probes
        self.cluster = connect(options, create_topics=True)
        self._relay: Relay[Any] | None = None

    def posts(self, options: MessageOptions) -> Reader[Post]:
        """What reads the raw topic."""
        return PostReader(self.cluster, options)

    def records(self, role: Role, kind: type[wire.P]) -> Reader[wire.P]:
        """What reads an earlier stage's topic."""
        return RecordReader(self.cluster, role, kind)

    def relay(
        self,
        reader: Reader[wire.P],
        options: RelayOptions,
        *,
        to: Role | None = None,
        with_text: bool = True,
        sinks: OtherSinks | None = None,
    ) -> Relay[wire.P]:
        """Join the stage's consumer group."""
        writer = RecordWriter(self.cluster, to, with_text=with_text) if to else None
        self._relay = relay = Relay(self.cluster, self._stage, reader, options, writer, sinks)
        self._metrics.lag.set_function(lambda: relay.share.lag)
        return relay

    def outbox(self, role: Role) -> KafkaOutbox:
        """The topic that the next stage reads."""
        return KafkaOutbox(self.cluster, role)

    def bookmark(self, job: str) -> GroupBookmark:
        """Where `extract` keeps its position."""
        return GroupBookmark(self.cluster, job)

    def watch(self, worker: Worker[Any, Any]) -> None:
        """Count the worker's batches, and answer probes about it."""
        relay = self._relay
        worker.observers.append(
            lambda delivery: self._metrics.observe(
                delivery, relay.oldest_timestamp if relay else None
            )
        )
        if address := self._options.metrics:
            host, _, port = address.rpartition(":")
            checks = {
                "/healthz": lambda: time.monotonic() - worker.last_active < _STUCK_AFTER_SECONDS,
                "/readyz": lambda: (
                    (not relay or relay.share.joined) and not worker.stopping.is_set()
                ),
            }
            self._serve_probes((host or "127.0.0.1", int(port)), self._metrics, checks)
