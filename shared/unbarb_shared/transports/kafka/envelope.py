"""A message's key and headers: which post it is about, and what travels with it."""

from collections.abc import Collection
from typing import NamedTuple

from confluent_kafka import Message

Headers = list[tuple[str, str | bytes | None]]

NO_SOURCE = "kafka"

SOURCE, ID = "unbarb.source", "unbarb.id"
"""The post, where the key does not say."""
TOPIC, REASON = "unbarb.topic", "unbarb.reason"
"""Where a dead letter came from, and why."""
LETTER = "unbarb.letter"
"""The same on a dead letter and on the `error` result that stands for it."""
CHECKED_TO = "unbarb.checked-to"
"""On a retry: for each partition of `scored`, up to where the post is known to be unchanged."""
DECIDED = "unbarb.decided"
"""On a notice in `scored`, which is no version of its post: a moderator has decided on that."""

_ABOUT_THE_VALUE = frozenset({"content-type", "content-encoding", "content-length", "__typeid__"})


class Identity(NamedTuple):
    """Which post."""

    source: str
    id: str

    @property
    def key(self) -> str:
        return f"{self.source}:{self.id}"

    def headers(self) -> Headers:
        return [(SOURCE, self.source), (ID, self.id)]


def named_by(key: str) -> Identity | None:
    """The post that a `SOURCE:ID` key names. A bare id or a URI is no such key."""
    source, colon, id = key.partition(":")
    return Identity(source, id) if colon and not id.startswith("//") else None


def stated(message: Message) -> Identity | None:
    """The post that the headers name."""
    source = header(message, SOURCE)
    return Identity(source, header(message, ID)) if source else None


def key_text(message: Message) -> str:
    """The key; bytes that are not UTF-8 are escaped, so that different keys stay different."""
    return (message.key() or b"").decode(errors="backslashreplace")


def position(message: Message) -> str:
    """An id for a message that has none."""
    return f"{message.partition()}-{message.offset()}"


def header(message: Message, name: str) -> str:
    """A header's text, or "" if there is none."""
    headers = message.headers()
    value = (dict(headers).get(name) if headers else None) or ""
    return value if isinstance(value, str) else value.decode(errors="replace")


def foreign_headers(message: Message) -> Headers:
    """The headers that the message's producer gave it."""
    headers = message.headers() or []
    pairs = headers.items() if isinstance(headers, dict) else headers
    return [(name, value) for name, value in pairs if not name.startswith("unbarb.")]


def carried_headers(message: Message, only: Collection[str]) -> Headers:
    """The headers for the message that follows from this one, whose value is our own JSON."""
    if not message.headers():
        return []
    theirs = [
        (name, value)
        for name, value in foreign_headers(message)
        if (name in only if only else name.lower() not in _ABOUT_THE_VALUE)
    ]
    ours = [(name, value) for name in (LETTER, CHECKED_TO) if (value := header(message, name))]
    return [*theirs, *ours]
