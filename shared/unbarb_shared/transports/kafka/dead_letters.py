"""Messages that could not be processed: how they are kept, and how they are tried again.

A retry must not undo an edit or a deletion. `redrive` sends a letter only while its own `error`
result is the post's last word, and notes how far it looked. The last stage, which sees each post's
versions in their final order, then drops the retry if another version came in between.
"""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain

from confluent_kafka import Message, TopicPartition

from unbarb_shared import wire
from unbarb_shared.records import Action, Post, Result, ScoredPost
from unbarb_shared.transports.kafka import envelope, reading
from unbarb_shared.transports.kafka.cluster import Cluster, Role, patiently
from unbarb_shared.transports.kafka.envelope import CHECKED_TO, DECIDED, LETTER, Identity, header
from unbarb_shared.transports.kafka.messages import Reading, read_record
from unbarb_shared.transports.kafka.sender import Outgoing, Sender

_LONGEST_REASON = 500


def name_of(message: Message) -> str:
    """What ties a dead letter to its `error` result."""
    return f"{message.topic()}/{envelope.position(message)}"


def letter(topic: str, failed: Reading[wire.P], reason: str) -> Outgoing:
    """The message as it came, with headers that say where from and why."""
    record, message, _ = failed
    why: envelope.Headers = [(envelope.REASON, reason[:_LONGEST_REASON])]
    headers = [
        *envelope.foreign_headers(message),
        *Identity(record.source, record.id).headers(),
        (envelope.TOPIC, message.topic()),
        (LETTER, name_of(message)),
        *why,
    ]

    def smaller() -> Iterator[Outgoing]:
        """What is left of it names no topic, since it cannot be sent back."""
        yield Outgoing(topic, message.key(), None, why)
        yield Outgoing(topic, None, None, why)

    return Outgoing(topic, message.key(), message.value(), headers, smaller)


def waiting(cluster: Cluster) -> Iterator[Message]:
    """The dead letters that have not been sent back."""
    topic = cluster.topic("dead")
    return reading.read(cluster, topic, reading.held(cluster, topic, waiting_for="redrive"))


def redrive(cluster: Cluster) -> tuple[int, int]:
    """Send dead letters back, and return how many went and how many were out of date."""
    dead, scored = cluster.topic("dead"), cluster.topic("scored")
    spans = reading.held(cluster, dead, waiting_for="redrive")
    count, letters = 0, {}
    for count, message in enumerate(reading.read(cluster, dead, spans), 1):  # noqa: B007
        if header(message, envelope.TOPIC):
            letters[_post_of(message).key, header(message, LETTER)] = message
    if not count:
        return 0, 0
    queued = reading.held(cluster, scored, waiting_for="neutralize")
    current = _current_errors(cluster, queued, {key for key, _ in letters})
    checked_to = ",".join(str(span.stop) for _, span in sorted(queued.items()))
    retries = [_retry(cluster, letters[it], checked_to) for it in current.items() if it in letters]
    if retries:
        roles: dict[str, Role] = {
            r.topic: "scored" if r.topic == scored else "raw" for r in retries
        }
        Sender(cluster, roles).send(retries)
    ends = [TopicPartition(dead, number, span.stop) for number, span in spans.items()]
    with closing(cluster.consumer("redrive")) as group:
        seconds = cluster.options.connect_timeout
        patiently(lambda: group.commit(offsets=ends, asynchronous=False), seconds)
    return len(retries), count - len(retries)


def without_outdated_retries(cluster: Cluster, messages: list[Message]) -> list[Message]:
    """Of a batch from `scored`, drop each retry whose post has changed since `redrive` looked."""
    unchecked = {i: _unchecked(m) for i, m in enumerate(messages) if header(m, CHECKED_TO)}
    if not unchecked:
        return messages
    spans: reading.Spans = {}
    for index, span in unchecked.items():
        number = messages[index].partition() or 0
        spans[number] = range(min(spans.get(number, span).start, span.start), span.stop)
    versions: dict[bytes | None, list[int]] = {messages[index].key(): [] for index in unchecked}
    for message in reading.read(cluster, cluster.topic("scored"), spans):
        if not header(message, DECIDED):
            versions.get(message.key(), []).append(message.offset() or 0)
    outdated = {
        index
        for index, span in unchecked.items()
        if any(offset in span for offset in versions[messages[index].key()])
    }
    return [message for index, message in enumerate(messages) if index not in outdated]


def _unchecked(retry: Message) -> range:
    """The offsets before a retry that `redrive` did not see."""
    ends = dict(enumerate(header(retry, CHECKED_TO).split(",")))
    end = ends.get(retry.partition() or 0, "")
    return range(int(end) if end.isdecimal() else 0, retry.offset() or 0)


def _current_errors(cluster: Cluster, queued: reading.Spans, keys: set[str]) -> dict[str, str]:
    """For each of these posts whose last version is an error, the name of that one's letter.

    A post that is not in the sink at all was deleted so long ago that its tombstone has expired.
    """
    sink, scored = cluster.topic("moderated"), cluster.topic("scored")
    delivered = reading.read(cluster, sink, reading.held(cluster, sink))
    errors = {}
    for message in chain(delivered, reading.read(cluster, scored, queued)):
        if (key := envelope.key_text(message)) in keys and not header(message, DECIDED):
            if message.topic() == sink:
                is_error = read_record(Result, message).record.action is Action.ERROR
            else:
                is_error = bool(read_record(ScoredPost, message).record.error)
            if is_error:
                errors[key] = header(message, LETTER)
            else:
                errors.pop(key, None)
    return errors


def _post_of(letter: Message) -> Identity:
    post = read_record(Post, letter).record
    return envelope.stated(letter) or Identity(post.source, post.id)


def _retry(cluster: Cluster, letter: Message, checked_to: str) -> Outgoing:
    post, scored = _post_of(letter), cluster.topic("scored")
    headers = [*envelope.foreign_headers(letter), *post.headers(), (CHECKED_TO, checked_to)]
    if header(letter, envelope.TOPIC) == scored:
        return Outgoing(scored, post.key, letter.value(), headers)
    return Outgoing(cluster.own_topic("raw"), letter.key(), letter.value(), headers)
