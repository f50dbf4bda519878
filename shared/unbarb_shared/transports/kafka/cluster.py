"""Reach a cluster, and name its topics and groups."""

import logging
import math
import re
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar, get_args

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient

from unbarb_shared.errors import ConfigError, TransportError
from unbarb_shared.transports.options import KafkaOptions

logger = logging.getLogger(__name__)

Role = Literal["raw", "scored", "moderated", "dead"]
T = TypeVar("T")

TIMEOUT = 10.0

_COMMON = {
    "allow.auto.create.topics": False,
    "reconnect.backoff.max.ms": 1000,
    "topic.metadata.refresh.interval.ms": 30_000,
    "log_level": 4,
}
_PRODUCER = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",  # as Java and kafka-python, so any producer's keys line up
    "linger.ms": 5,
}
_CONSUMER = {
    "auto.offset.reset": "earliest",
    "queued.max.messages.kbytes": 16_384,
    "fetch.queue.backoff.ms": 10,
    "fetch.wait.max.ms": 50,
}
# With `group.protocol=consumer` the broker sets these, and the client refuses them.
_CLASSIC_GROUP = {
    "partition.assignment.strategy": "cooperative-sticky",
    "session.timeout.ms": 6000,
    "heartbeat.interval.ms": 1000,
}
_FIXED_FOR_CONSUMERS = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "isolation.level": "read_committed",
}
_PERMANENT_ERRORS = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.INVALID_RECORD,
    KafkaError.UNSUPPORTED_VERSION,
    KafkaError._UNSUPPORTED_FEATURE,
)
_SECRET = re.compile(r"password|secret|passphrase|\.pem$|jaas|oauthbearer\.config|token")
_NAME = re.compile(r"[\w.-]{1,249}", re.ASCII)
_RETRY_SECONDS = 0.2


class Cluster:
    """A `kafka_options` key that starts with `producer.` or `consumer.` goes to those alone."""

    def __init__(self, options: KafkaOptions, *, creates_topics: bool = False) -> None:
        self.options = options
        self.creates_topics = creates_topics
        self._settings = dotted(options.kafka_options)
        self._last_problem = "no answer"
        if unknown := options.topic_options.keys() - get_args(Role):
            raise ConfigError(f"--topic takes raw, scored, moderated or dead, not '{min(unknown)}'")
        names = [self.topic(role) for role in get_args(Role)]
        if not all(map(_NAME.fullmatch, [*names, self.own_topic("raw")])):
            raise ConfigError("a topic's name holds only letters, digits, '.', '_' and '-'")
        if len({self.own_topic("raw"), *names[1:]}) < len(names) or names[0] in names[1:]:
            raise ConfigError("raw, scored, moderated and dead must be different topics")
        self.admin = self._client(AdminClient, "admin", {}, {})

    def topic(self, role: Role) -> str:
        """The topic's name."""
        return str(self.options.topic_options.get(role) or self.own_topic(role))

    def own_topic(self, role: Role) -> str:
        """The name that the topic has unless the user gives another."""
        return f"{self.options.topic_prefix}.{role}"

    def group(self, stage: str) -> str:
        """The consumer group that a stage's replicas share."""
        return f"unbarb.{self.options.topic_prefix}.{stage}"

    def settings(self, client: str) -> dict[str, Any]:
        """The user's settings for a `producer`, a `consumer` or the `admin`."""
        settings = {}
        for name, value in self._settings.items():
            scope, _, rest = name.partition(".")
            if scope == client or scope not in ("producer", "consumer"):
                settings[rest if scope == client else name] = value
        return settings

    def producer(self, defaults: dict[str, Any], fixed: dict[str, Any]) -> Producer:
        """A producer that keeps each key's order, whatever it has to retry."""
        return self._client(Producer, "producer", _PRODUCER | defaults, fixed)

    def consumer(self, stage: str, **fixed: Any) -> Consumer:
        """A consumer that commits only when told to, and reports each partition's end."""
        is_classic = self.settings("consumer").get("group.protocol") != "consumer"
        defaults = _CONSUMER | (_CLASSIC_GROUP if is_classic else {})
        fixed = {"group.id": self.group(stage), **_FIXED_FOR_CONSUMERS, **fixed}
        return self._client(Consumer, "consumer", defaults, fixed)

    def wait_until_reached(self) -> None:
        """Raise if no broker answers in time."""
        try:
            self.admin.list_topics(timeout=self.options.connect_timeout)
        except KafkaException:
            logging.disable(logging.WARNING)  # the one line below says it
            self.admin.poll(0)
            logging.disable(logging.NOTSET)
            problem = f"cannot reach Kafka at {self.options.kafka}: {self._last_problem}"
            raise TransportError(problem) from None

    def _client(
        self, kind: type[T], client: str, defaults: dict[str, Any], fixed: dict[str, Any]
    ) -> T:
        settings = {"bootstrap.servers": self.options.kafka, **_COMMON, **defaults}
        settings |= self.settings(client) | fixed | {"logger": logger, "error_cb": self._on_error}
        try:
            return kind(settings)  # type: ignore[call-arg]
        except KafkaException as error:
            raise ConfigError(f"Kafka: {self._redact(error.args[0].str())}") from None

    def _on_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_problem = self._redact(error.str())

    def _redact(self, message: str) -> str:
        for name, value in self._settings.items():
            if _SECRET.search(name) and str(value):
                message = message.replace(str(value), "[hidden]")
        return message


def dotted(options: Mapping[str, Any], parent: str = "") -> dict[str, Any]:
    """The environment spells a dot as `_`, and TOML reads one as nesting."""
    flat: dict[str, Any] = {}
    for name, value in options.items():
        name = parent + (name if name in ("log_level",) else name.replace("_", "."))
        flat |= dotted(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def connect(options: KafkaOptions, *, create_topics: bool = False) -> Cluster:
    """The cluster that the options name. With `create_topics`, a topic is made when first used."""
    if not options.kafka:
        raise ConfigError("give the cluster's address with --kafka HOST:PORT")
    cluster = Cluster(options, creates_topics=create_topics)
    cluster.wait_until_reached()
    return cluster


def raise_if_permanent(error: KafkaError) -> None:
    """Stop for an error that waiting will not mend."""
    if error.code() in _PERMANENT_ERRORS:
        raise TransportError(f"Kafka: {error.str()}") from None


def patiently(request: Callable[[], T], seconds: float = math.inf) -> T:
    """Repeat a request through leader changes and outages, for up to `seconds`."""
    started = warned = time.monotonic()
    while True:
        try:
            return request()
        except KafkaException as failure:
            error, now = failure.args[0], time.monotonic()
            raise_if_permanent(error)
            if error.fatal() or now - started > seconds:
                raise TransportError(f"Kafka: {error.str()}") from None
            if now - warned > TIMEOUT:
                warned = now
                logger.warning("waiting for Kafka: %s", error.name())
            time.sleep(_RETRY_SECONDS)
