"""The results that the live page can still find."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterator
from typing import NamedTuple, Self

from unbarb_shared import wire
from unbarb_shared.records import Result

RESULTS_A_KIND = 5000
_BYTES_A_KIND = 5_000_000

Key = tuple[str, str]
"""A post's source and id."""
Kind = tuple[str, str]
"""Such as ("action", "withheld"), ("label", "threat") or ("review", "doubtful")."""


class Entry(NamedTuple):
    """A result, ready to be sent and searched. Later ones have higher numbers."""

    number: int
    kinds: frozenset[Kind]
    words: str
    json: bytes

    @classmethod
    def of(cls, result: Result, number: int) -> Self:
        """The original's words can be searched too, though the page keeps them covered."""
        kinds = [("action", result.action.value), *(("label", name) for name in result.labels)]
        kinds += [("review", result.review.value)] if result.review else []
        texts = dict.fromkeys([result.text, result.output, result.source, result.community])
        words = "\n".join(filter(None, texts)).casefold()
        return cls(number, frozenset(kinds), words, wire.encode(result, frozenset({"meta"})))


class Shelves:
    """Keeps the latest results of each kind, so that common ones never push out rare ones."""

    def __init__(self) -> None:
        self._entries: dict[Key, Entry] = {}
        self._shelves: dict[Kind, OrderedDict[Key, Entry]] = defaultdict(OrderedDict)
        self._bytes: Counter[Kind] = Counter()

    def add(self, key: Key, entry: Entry) -> None:
        """The key must not be there already."""
        self._entries[key] = entry
        for kind in entry.kinds:
            shelf = self._shelves[kind]
            shelf[key] = entry
            self._bytes[kind] += len(entry.json)
            while len(shelf) > RESULTS_A_KIND or self._bytes[kind] > _BYTES_A_KIND:
                old_key, old = shelf.popitem(last=False)
                self._bytes[kind] -= len(old.json)
                if not any(old_key in self._shelves[other] for other in old.kinds):
                    self._entries.pop(old_key, None)

    def remove(self, key: Key) -> bool:
        """Whether the post was there."""
        entry = self._entries.pop(key, None)
        if entry is None:
            return False
        for kind in entry.kinds:
            if self._shelves[kind].pop(key, None):
                self._bytes[kind] -= len(entry.json)
        return True

    def under(self, account: Key) -> list[Key]:
        """The posts whose ids start with the account's and a slash."""
        source, prefix = account[0], account[1] + "/"
        return [key for key in self._entries if key[1].startswith(prefix) and key[0] == source]

    def newest_first(self) -> Iterator[Entry]:
        """Nothing may be added or removed meanwhile."""
        return reversed(self._entries.values())
