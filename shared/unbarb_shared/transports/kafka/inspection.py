"""Look into the topics from outside: the sink, the lag and the dead letters."""

import logging
import sys
from collections.abc import Iterator

from unbarb_shared.records import Result
from unbarb_shared.transports.kafka import dead_letters, envelope, reading, topics
from unbarb_shared.transports.kafka.cluster import Cluster
from unbarb_shared.transports.kafka.messages import read_record

logger = logging.getLogger(__name__)


def results(cluster: Cluster, *, follow: bool, last: int | None = None) -> Iterator[Result]:
    """The sink's results, from the `last` of each partition. A tombstone reads as a deletion."""
    topic = cluster.topic("moderated")
    topics.prepare(cluster, "moderated", topic, writes=False)
    spans = {
        number: range(
            span.start if last is None else max(span.start, span.stop - last),
            sys.maxsize if follow else span.stop,
        )
        for number, span in reading.held(cluster, topic).items()
    }
    for message in reading.read(cluster, topic, spans):
        result, _, problem = read_record(Result, message)
        if problem:
            logger.warning("the sink holds something other than a result: %s", problem)
        else:
            yield result


def lags(cluster: Cluster) -> dict[str, int]:
    """For each stage, and for `redrive`, how many messages wait for it."""

    def waiting(stage: str, *names: str) -> int:
        spans = (reading.held(cluster, name, waiting_for=stage) for name in set(names))
        return sum(len(span) for of_topic in spans for span in of_topic.values())

    return {
        "classify": waiting("classify", cluster.topic("raw"), cluster.own_topic("raw")),
        "neutralize": waiting("neutralize", cluster.topic("scored")),
        "redrive": sum(1 for _ in dead_letters.waiting(cluster)),
    }


def letters(cluster: Cluster) -> Iterator[dict[str, str]]:
    """The dead letters that have not been sent back."""
    for message in dead_letters.waiting(cluster):
        yield {
            "key": envelope.key_text(message),
            "topic": envelope.header(message, envelope.TOPIC),
            "reason": envelope.header(message, envelope.REASON),
            "value": (message.value() or b"").decode(errors="replace"),
        }
