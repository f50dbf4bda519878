"""What a stage needs to run as a service on Kafka."""

import logging
import sys
import time
from typing import Any

from unbarb.pipeline.options import ServiceOptions
from unbarb_shared import wire
from unbarb_shared.transports.kafka.cluster import Role, connect
from unbarb_shared.transports.kafka.inbox import KafkaInbox
from unbarb_shared.transports.kafka.outbox import KafkaOutbox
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
        self._cluster = connect(options, create_topics=True)
        self._inbox: KafkaInbox[Any] | None = None

    def inbox(self, role: Role, kind: type[wire.P]) -> KafkaInbox[wire.P]:
        """Join the stage's consumer group."""
        self._inbox = inbox = KafkaInbox(self._cluster, role, self._stage, kind)
        self._metrics.lag.set_function(lambda: inbox.lag)
        return inbox

    def outbox(self, role: Role) -> KafkaOutbox:
        """The topic that the next stage reads."""
        return KafkaOutbox(self._cluster, role)

    def watch(self, worker: Worker[Any, Any]) -> None:
        """Count the worker's batches, and answer probes about it."""
        inbox = self._inbox
        worker.observers.append(
            lambda delivery: self._metrics.observe(
                delivery, inbox.oldest_timestamp if inbox else None
            )
        )
        if address := self._options.metrics:
            host, _, port = address.rpartition(":")
            checks = {
                "/healthz": lambda: time.monotonic() - worker.last_active < _STUCK_AFTER_SECONDS,
                "/readyz": lambda: (not inbox or inbox.joined) and not worker.stopping.is_set(),
            }
            self._serve_probes((host or "127.0.0.1", int(port)), self._metrics, checks)
