"""Turn messages into records: our own, and the posts of any other producer."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, Generic, NamedTuple

from confluent_kafka import Message
from pydantic import BaseModel, ValidationError

from unbarb_shared import wire
from unbarb_shared.fields import field_at, without_field
from unbarb_shared.records import Post
from unbarb_shared.transports.kafka import envelope, reading, topics
from unbarb_shared.transports.kafka.cluster import Cluster, Role
from unbarb_shared.transports.kafka.envelope import NO_SOURCE, Identity
from unbarb_shared.transports.options import MessageOptions

logger = logging.getLogger(__name__)

_THE_KEY = "@key"
_SOURCE_BYTES = 500  # with their JSON, within the 4,096 that a broker keeps beside an offset
_OTHER_POST = "it now reads as another post, which may have been deleted: produce it anew"


class Reading(NamedTuple, Generic[wire.P]):
    """A record, its message, and why that could not be read, if so."""

    record: wire.P
    message: Message
    problem: str | None = None


class PartitionNote(BaseModel):
    """What is committed with a partition's offset, and so passes from replica to replica."""

    sources: set[str] = set()
    """Of the posts that were keyed by their bare id. A tombstone has only its key."""
    must_search: bool = False
    """Whether some posts cannot be found from their key without reading the partition again."""
    claimed_to: int = 0
    """Up to which offset a replica may have delivered, without having committed."""
    last_sequence: int = 0
    """No result of this partition has had a higher `sequence`."""

    @classmethod
    def parse(cls, stored: str | None) -> "PartitionNote":
        with suppress(ValidationError):
            return cls.model_validate_json(stored or "{}")
        return cls()  # another tool moved the offset


Place = tuple[str, int]
"""A topic and a partition."""


def place_of(message: Message) -> Place:
    """Where a message lies."""
    return message.topic() or "", message.partition() or 0


def read_record(kind: type[wire.P], message: Message) -> Reading[wire.P]:
    """One of our own messages. A tombstone reads as a deletion."""
    key, value = envelope.key_text(message), message.value()
    bare = Identity(NO_SOURCE, key or envelope.position(message))
    source, id = envelope.stated(message) or envelope.named_by(key) or bare
    if value is None:
        return Reading(kind.deletion(source, id), message)
    try:
        return Reading(wire.decode(kind, value, source=source, id=id), message)
    except ValueError as error:
        return _unreadable(kind, message, Identity(source, id), str(error))


class RecordReader(Generic[wire.P]):
    """Reads a topic that an earlier stage wrote."""

    def __init__(self, cluster: Cluster, role: Role, kind: type[wire.P]) -> None:
        self.topics = [cluster.topic(role)]
        self._kind = kind
        topics.prepare(cluster, role, cluster.topic(role), writes=False)

    def read(
        self, messages: Sequence[Message], notes: dict[Place, PartitionNote]
    ) -> list[Reading[wire.P]]:
        """A record for each message."""
        return [read_record(self._kind, message) for message in messages]


class PostReader:
    """Reads the raw topic, in whatever form its producer writes."""

    def __init__(self, cluster: Cluster, options: MessageOptions) -> None:
        # Retries come through our own topic: the other readers of a user's must not see them.
        self.topics = list(dict.fromkeys([cluster.topic("raw"), cluster.own_topic("raw")]))
        self._cluster = cluster
        self._keyed_by_id = {
            topic
            for topic in self.topics
            if topics.is_compacted(topics.prepare(cluster, "raw", topic, writes=False))
            or options.id_column == _THE_KEY
        }
        self._text_names = options.text_column
        roles = ("id", "author", "community")
        self._names = {role: name for role in roles if (name := getattr(options, f"{role}_column"))}
        self._avro = None
        if options.schema_registry:
            from unbarb_shared.transports.kafka.avro import AvroReader

            self._avro = AvroReader(options.schema_registry, options.registry_options)

    def read(
        self, messages: Sequence[Message], notes: dict[Place, PartitionNote]
    ) -> list[Reading[Post]]:
        """A post for each message, and for a tombstone a deletion of each post with its key."""
        posts = [
            None if message.value() is None else self._post(message, notes[place_of(message)])
            for message in messages
        ]
        tombstones = [m for m, post in zip(messages, posts, strict=True) if post is None]
        earlier = self._search(tombstones, notes)
        readings = []
        for message, post in zip(messages, posts, strict=True):
            if post:
                readings.append(post)
                continue
            place, key = place_of(message), self._key(message)
            gone = [
                envelope.named_by(key) or Identity(NO_SOURCE, key or envelope.position(message))
            ]
            gone += [Identity(source, key) for source in sorted(notes[place].sources) if key]
            found = earlier.get((place, key), [])
            gone += [identity for offset, identity in found if offset < (message.offset() or 0)]
            readings += [Reading(Post.deletion(*one), message) for one in dict.fromkeys(gone)]
        return readings

    def _post(self, message: Message, note: PartitionNote) -> Reading[Post]:
        key, position = self._key(message), envelope.position(message)
        stated = envelope.stated(message)
        named = stated or envelope.named_by(key)
        # Elsewhere a bare key may be a user or a room, which many posts share.
        is_id = key and message.topic() in self._keyed_by_id
        source, id = named or (NO_SOURCE, key if is_id else position)
        value = message.value() or b""
        try:
            value = self._as_json(value)
            result = Reading(wire.decode(Post, value, self._named, source=source, id=id), message)
        except ValueError as error:
            identity = self._salvage(value, named or Identity(NO_SOURCE, key or position))
            hint = "; name it with --text-column" if str(error) == wire.NO_TEXT else ""
            result = _unreadable(Post, message, identity, f"{error}{hint}")
        post = result.record
        if stated and stated != (post.source, post.id):
            return _unreadable(Post, message, stated, _OTHER_POST)
        if post.op == "delete" and key and not named and post.id == position:
            post.id = key
        if post.id == key and post.source not in note.sources:
            if len("".join([*note.sources, post.source]).encode()) < _SOURCE_BYTES:
                note.sources.add(post.source)
            else:
                note.must_search = True
        elif key and not named and post.id == position:
            note.must_search = True
        return result

    def _named(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Put the fields that the user named where a post has them. The others go to `meta`."""
        if not (self._names or self._text_names):
            return fields
        chosen = {role: field_at(fields, name) for role, name in self._names.items()}
        if self._text_names and fields.get("op") != "delete":
            chosen["text"] = self._text(fields)
        rest = reduce(without_field, [*self._text_names, *self._names.values()], fields)
        displaced = {role: rest.pop(role) for role in chosen if role in rest}
        meta = rest.pop("meta", {})
        meta = meta if isinstance(meta, dict) else {"meta": meta}
        given = {role: value for role, value in chosen.items() if value is not None}
        return rest | given | {"meta": meta | displaced}

    def _text(self, fields: dict[str, Any]) -> str:
        """Several fields, such as a title and a body, are judged as one post."""
        found = [field_at(fields, name, ...) for name in self._text_names]
        if not (texts := [text for text in found if text is not ...]):
            raise ValueError(f"no '{self._text_names[0]}' field")
        if any(isinstance(text, dict | list) for text in texts):
            raise ValueError("the text's field holds a list or an object")
        return "\n\n".join(str(text) for text in texts if text not in (None, ""))

    def _salvage(self, value: bytes, otherwise: Identity) -> Identity:
        """Which post an unreadable message is about, so that its error replaces the old verdict."""

        def identity_alone(fields: dict[str, Any]) -> dict[str, Any]:
            id = field_at(fields, self._names.get("id", "id"))
            return {"source": fields.get("source"), "id": id, "text": ""}

        with suppress(ValueError):
            post = wire.decode(Post, value, identity_alone, **otherwise._asdict())
            return Identity(post.source, post.id)
        return otherwise

    def _as_json(self, value: bytes) -> bytes:
        if not value.startswith(b"\0"):  # how a registry's serializers start a message
            return value
        if not self._avro:
            raise ValueError("not JSON; if it is Avro, give --schema-registry")
        return self._avro.as_json(value)

    def _key(self, message: Message) -> str:
        """The key as text. A structured one with a single value, such as {"id": 7}, is that."""
        key: Any = message.key() or b""
        if key[:1] in (b"{", b'"') or (self._avro and key[:1] == b"\0"):
            with suppress(ValueError):
                key = wire.parse_json(self._as_json(key).decode())
                [key] = key.values() if isinstance(key, dict) else [key]
                return str(key)
        return envelope.key_text(message)

    def _search(
        self, tombstones: Sequence[Message], notes: dict[Place, PartitionNote]
    ) -> dict[tuple[Place, str], list[tuple[int, Identity]]]:
        """The offsets and identities of the posts under these keys, where the keys do not tell."""
        found: dict[tuple[Place, str], list[tuple[int, Identity]]] = {}
        ends = {}
        for tombstone in tombstones:
            place, key = place_of(tombstone), self._key(tombstone)
            if notes[place].must_search and key and not envelope.named_by(key):
                found[place, key], ends[place] = [], tombstone.offset() or 0
        for (topic, number), end in ends.items():
            logger.warning(
                "searching %s for a tombstone's posts; if a key is one post, give --id-column %s",
                topic,
                _THE_KEY,
            )
            for message in reading.read(self._cluster, topic, {number: range(end)}):
                posts = found.get((place_of(message), self._key(message)))
                if posts is not None and message.value() is not None:
                    post = self._post(message, PartitionNote()).record
                    posts.append((message.offset() or 0, Identity(post.source, post.id)))
        return found


def _unreadable(
    kind: type[wire.P], message: Message, identity: Identity, problem: str
) -> Reading[wire.P]:
    place = f"{message.topic()}, partition {message.partition()}, offset {message.offset()}"
    reason = f"{place}: {problem}"
    return Reading(kind.failure(reason, **identity._asdict()), message, reason)
