"""What a stage needs to run as a service on Kafka."""

import logging
import sys
import time
from typing import Any

from unbarb_shared import wire
from unbarb_shared.settings import Settings
from unbarb_shared.transports.kafka.cluster import Role, connect
from unbarb_shared.transports.kafka.inbox import KafkaInbox
from unbarb_shared.transports.kafka.outbox import KafkaOutbox
from unbarb_shared.worker import Worker

_STUCK_AFTER_SECONDS = 300


class Service:
    """One stage's topics, logs, metrics and probes."""

    def __init__(self, stage: str, settings: Settings) -> None:
        from unbarb_shared import monitoring  # after the transport has checked for the extra

        self.logs_json = not sys.stderr.isatty()
        if self.logs_json:
            logging.getLogger().handlers[0].setFormatter(monitoring.JsonFormatter(stage))
        self._stage = stage
        self._settings = settings
        self._metrics = monitoring.Metrics(stage)
        self._serve_probes = monitoring.serve_probes
        self._cluster = connect(settings, create_topics=True)
        self._inbox: KafkaInbox[Any] | None = None

    def inbox(self, role: Role, kind: type[wire.P]) -> KafkaInbox[wire.P]:
        """Join the stage's consumer group."""
        self._inbox = inbox = KafkaInbox(self._cluster, role, self._stage, kind)
        self._metrics.lag.set_function(lambda: inbox.lag)
        return inbox

    def outbox(self, role: Role) -> KafkaOutbox:
        """The sink leaves the original text out unless asked."""
        with_text = role != "moderated" or self._settings.sink_text
        return KafkaOutbox(self._cluster, role, with_text=with_text)

    def watch(self, worker: Worker[Any]) -> None:
        """Count the worker's batches, and answer probes about it."""
        inbox = self._inbox
        worker.observers.append(
            lambda delivery: self._metrics.observe(
                delivery, inbox.oldest_timestamp if inbox else None
            )
        )
        if address := self._settings.metrics:
            host, _, port = address.rpartition(":")
            checks = {
                "/healthz": lambda: time.monotonic() - worker.last_active < _STUCK_AFTER_SECONDS,
                "/readyz": lambda: (not inbox or inbox.joined) and not worker.stopping.is_set(),
            }
            self._serve_probes((host or "127.0.0.1", int(port)), self._metrics, checks)
