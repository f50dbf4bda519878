"""Reach a cluster: its clients and its topics."""

import logging
import re
from collections.abc import Mapping
from concurrent.futures import wait
from typing import Any, Literal, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from unbarb_shared.errors import ConfigError, TransportError
from unbarb_shared.transports.options import KafkaOptions

logger = logging.getLogger(__name__)

Role = Literal["raw", "scored", "moderated", "dead"]
Client = TypeVar("Client")

TIMEOUT = 10.0

_DAY = 24 * 3600 * 1000
_TOPIC_SETTINGS: dict[Role, dict[str, str]] = {
    # These three hold original text, so they must not keep it for ever.
    "raw": {"retention.ms": str(3 * _DAY)},
    "scored": {"retention.ms": str(3 * _DAY)},
    "dead": {"retention.ms": str(14 * _DAY)},
    "moderated": {"cleanup.policy": "compact", "max.compaction.lag.ms": str(_DAY)},
}
_COMMON = {"reconnect.backoff.max.ms": 1000, "log_level": 4}
_PRODUCER = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",  # as Java and kafka-python, so any producer's keys line up
    "linger.ms": 5,
    "message.timeout.ms": 0,  # outlast any outage
}
_CONSUMER = {
    "auto.offset.reset": "earliest",
    "partition.assignment.strategy": "cooperative-sticky",
    "session.timeout.ms": 6000,
    "heartbeat.interval.ms": 1000,
    "queued.max.messages.kbytes": 16_384,
    "fetch.queue.backoff.ms": 10,
    "fetch.wait.max.ms": 10,
    "allow.auto.create.topics": True,
}
_SECRET = re.compile(r"password|secret|passphrase|\.pem$|jaas|oauthbearer\.config|token")
_WAIT_FOR_TOPICS = 2.0


class Cluster:
    """`options` are librdkafka's. One named `producer.X` or `consumer.X` goes to those alone."""

    def __init__(self, address: str, options: Mapping[str, Any], prefix: str = "posts") -> None:
        if not re.fullmatch(r"[\w.-]{1,200}", prefix, re.ASCII):
            raise ConfigError("a topic prefix holds only letters, digits, '.', '_' and '-'")
        self._address = address
        self._options = dict(_dotted(options))
        self._prefix = prefix
        self._last_problem = "no answer"

    def topic(self, role: Role) -> str:
        """The topic's name."""
        return f"{self._prefix}.{role}"

    def group(self, stage: str) -> str:
        """The consumer group that a stage's replicas share."""
        return f"unbarb.{self._prefix}.{stage}"

    def producer(self) -> Producer:
        """A producer that keeps each key's order, whatever it has to retry."""
        return self._client(Producer, "producer", _PRODUCER, {})

    def consumer(self, stage: str, **fixed: Any) -> Consumer:
        """A consumer that commits only when told to."""
        fixed = {"group.id": self.group(stage), "enable.auto.commit": False, **fixed}
        return self._client(Consumer, "consumer", _CONSUMER, fixed)

    def connect(self, timeout: float, create_partitions: int | None = None) -> None:
        """Wait for the cluster. With `create_partitions`, create the topics that it lacks."""
        admin = self._client(AdminClient, "admin", {}, {})
        try:
            existing = admin.list_topics(timeout=timeout).topics
        except KafkaException:
            logging.disable(logging.WARNING)  # the one line below says it
            admin.poll(0)
            logging.disable(logging.NOTSET)
            problem = f"cannot reach Kafka at {self._address}: {self._last_problem}"
            raise TransportError(problem) from None
        missing = [
            NewTopic(self.topic(role), create_partitions, config=settings)
            for role, settings in _TOPIC_SETTINGS.items()
            if create_partitions and self.topic(role) not in existing
        ]
        created = admin.create_topics(missing, request_timeout=_WAIT_FOR_TOPICS) if missing else {}
        wait(created.values(), _WAIT_FOR_TOPICS + 0.5)
        if refused := [name for name, future in created.items() if not _exists(future)]:
            logger.warning(
                "could not create %s; if the broker makes them on first use, set their "
                "retention and compaction yourself",
                ", ".join(refused),
            )

    def _client(
        self, kind: type[Client], role: str, defaults: dict[str, Any], fixed: dict[str, Any]
    ) -> Client:
        settings = {"bootstrap.servers": self._address, **_COMMON, **defaults}
        for name, value in self._options.items():
            scope, _, rest = name.partition(".")
            if scope == role or scope not in ("producer", "consumer"):
                settings[rest if scope == role else name] = value
        settings |= {**fixed, "logger": logger, "error_cb": self._on_error}
        try:
            return kind(settings)  # type: ignore[call-arg]
        except KafkaException as error:
            raise ConfigError(f"Kafka: {self._redact(error.args[0].str())}") from None

    def _on_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_problem = self._redact(error.str())
        if error.fatal():
            raise TransportError(f"Kafka: {self._last_problem}")

    def _redact(self, message: str) -> str:
        for name, value in self._options.items():
            if _SECRET.search(name) and str(value):
                message = message.replace(str(value), "[hidden]")
        return message


def _dotted(options: Mapping[str, Any], parent: str = "") -> list[tuple[str, Any]]:
    """The environment spells a dot as `_`, and TOML reads one as nesting."""
    pairs = []
    for name, value in options.items():
        name = parent + (name if name in ("log_level",) else name.replace("_", "."))
        pairs += _dotted(value, f"{name}.") if isinstance(value, dict) else [(name, value)]
    return pairs


def _exists(creation: Any) -> bool:
    if not creation.done():
        return False
    error = creation.exception()
    return error is None or bool(error.args[0].code() == KafkaError.TOPIC_ALREADY_EXISTS)


def connect(options: KafkaOptions, *, create_topics: bool = False) -> Cluster:
    """The cluster that the options name."""
    if not options.kafka:
        raise ConfigError("give the cluster's address with --kafka HOST:PORT")
    cluster = Cluster(options.kafka, options.kafka_options, options.topic_prefix)
    cluster.connect(options.connect_timeout, options.partitions if create_topics else None)
    return cluster
