"""Write records to a topic."""

from collections.abc import Iterator, Sequence

from unbarb_shared import wire
from unbarb_shared.records import PRIVATE_FIELDS, Record
from unbarb_shared.transports.kafka import envelope
from unbarb_shared.transports.kafka.cluster import Cluster, Role
from unbarb_shared.transports.kafka.envelope import Headers, Identity
from unbarb_shared.transports.kafka.sender import Outgoing, Sender

_TOO_LARGE = "the record is larger than Kafka's limit for a message"
_LONGEST_KEY_PART = 100


class RecordWriter:
    """Keyed by `source:id`, so a post's edits stay in order and a repeat overwrites itself."""

    def __init__(self, cluster: Cluster, role: Role, *, with_text: bool = True) -> None:
        self.topic, self.role = cluster.topic(role), role
        self._left_out = None if with_text else PRIVATE_FIELDS

    def message(self, record: Record, headers: Headers) -> Outgoing:
        """A record that is too large becomes an error."""
        if headers and self.role == "moderated":
            headers = [pair for pair in headers if pair[0] != envelope.CHECKED_TO]

        def smaller() -> Iterator[Outgoing]:
            ours = [pair for pair in headers if pair[0].startswith("unbarb.")]
            for longest, kept in ((None, headers), (None, ours), (_LONGEST_KEY_PART, ours)):
                source, id = record.source[:longest], record.id[:longest]
                error = record.failure(_TOO_LARGE, source=source, id=id, op=record.op)
                yield Outgoing(self.topic, *self._encode(error, kept))

        return Outgoing(self.topic, *self._encode(record, headers), smaller)

    def _encode(self, record: Record, headers: Headers) -> tuple[str, bytes | None, Headers]:
        key = f"{record.source}:{record.id}"
        if record.op != "delete" or self.role != "moderated":
            return key, wire.encode(record, self._left_out), headers
        identity = Identity(record.source, record.id)
        is_clear = envelope.named_by(key) == identity
        return key, None, headers if is_clear else [*headers, *identity.headers()]


class KafkaOutbox:
    """For records that do not come from a topic."""

    def __init__(
        self,
        cluster: Cluster,
        role: Role,
        *,
        with_text: bool = True,
        headers: Headers | None = None,
    ) -> None:
        self._headers = headers or []
        self._writer = RecordWriter(cluster, role, with_text=with_text)
        self._sender = Sender(cluster, {cluster.topic(role): role})

    def deliver(self, records: Sequence[Record]) -> None:
        """Return once the broker has every record."""
        self._sender.send([self._writer.message(record, self._headers) for record in records])

    def close(self) -> None:
        """Nothing is ever left in the queue."""
