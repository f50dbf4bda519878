"""Create the topics that a service uses, and check the ones that exist."""

import logging

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import ConfigResource, ResourceType  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from unbarb_shared.errors import TransportError
from unbarb_shared.transports.kafka.cluster import TIMEOUT, Cluster, Role, patiently

logger = logging.getLogger(__name__)

_DAY = 24 * 3600 * 1000
_SETTINGS: dict[Role, dict[str, str]] = {
    # These three hold original text, so they must not keep it for ever.
    "raw": {"cleanup.policy": "delete", "retention.ms": str(3 * _DAY)},
    "scored": {"cleanup.policy": "delete", "retention.ms": str(3 * _DAY)},
    "dead": {"cleanup.policy": "delete", "retention.ms": str(14 * _DAY)},
    "moderated": {"cleanup.policy": "compact", "max.compaction.lag.ms": str(_DAY)},
}


def partitions(cluster: Cluster, topic: str) -> list[int]:
    """The numbers of a topic's partitions: none, if there is no such topic."""

    def ask() -> list[int]:
        found = cluster.admin.list_topics(topic, TIMEOUT).topics[topic]
        if found.error and found.error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise KafkaException(found.error)
        return sorted(found.partitions)

    return patiently(ask, cluster.options.connect_timeout)


def settings(cluster: Cluster, topic: str) -> dict[str, str]:
    """A topic's settings: none, if the cluster does not show them to this client."""
    resource = ConfigResource(ResourceType.TOPIC, topic)
    answer = cluster.admin.describe_configs([resource], request_timeout=TIMEOUT)[resource]
    try:
        return {name: entry.value for name, entry in answer.result().items()}
    except KafkaException as error:
        logger.warning("cannot check the settings of %s: %s", topic, error.args[0].name())
        return {}


def is_compacted(found: dict[str, str]) -> bool:
    """Whether a topic with these settings keeps only each key's last message."""
    return "compact" in found.get("cleanup.policy", "")


def prepare(cluster: Cluster, role: Role, topic: str, *, writes: bool) -> dict[str, str]:
    """Make sure that a topic exists and suits its role, and return its settings.

    A topic that the user named is created only by its writer, so a reader reports a typing error.
    """
    if count := len(partitions(cluster, topic)):
        found = settings(cluster, topic)
        if writes and found:
            _check(role, topic, found)
        if count == 1 < cluster.options.partitions and cluster.creates_topics:
            logger.warning("%s has one partition, so only one replica can read it", topic)
        return found
    if not (cluster.creates_topics and (writes or topic == cluster.own_topic(role))):
        raise TransportError(f"there is no topic {topic}: start what writes to it first")
    _create(cluster, role, topic)
    return settings(cluster, topic)


def _create(cluster: Cluster, role: Role, topic: str) -> None:
    seconds = cluster.options.connect_timeout
    wanted = NewTopic(topic, cluster.options.partitions, config=_SETTINGS[role])
    try:
        cluster.admin.create_topics([wanted], request_timeout=seconds)[topic].result()
    except KafkaException as error:
        if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
            problem = f"cannot create {topic} ({error.args[0].str()})"
            raise TransportError(f"{problem}: create it with {_listed(role)}") from None

    def is_known() -> None:
        if not partitions(cluster, topic):
            raise KafkaException(KafkaError(KafkaError.UNKNOWN_TOPIC_OR_PART))

    patiently(is_known, seconds)


def _check(role: Role, topic: str, found: dict[str, str]) -> None:
    mend = f"set it with kafka-configs.sh --alter --topic {topic} --add-config {_listed(role)}"
    if is_compacted(found):
        if role == "dead":
            raise TransportError(f"{topic} is compacted, which would lose dead letters: {mend}")
    elif found.get("retention.ms") == found.get("retention.bytes") == "-1":
        raise TransportError(f"{topic} would keep deleted posts for ever: {mend}")
    elif role == "moderated":
        logger.warning(
            "%s is not compacted, so a deleted post's result stays until it expires, "
            "and so do all results: %s",
            topic,
            mend,
        )


def _listed(role: Role) -> str:
    return ",".join(f"{name}={value}" for name, value in _SETTINGS[role].items())
