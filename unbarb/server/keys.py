"""The API keys."""

import hashlib
import hmac
from collections.abc import Mapping, Sequence
from urllib.parse import parse_qs


class Keys:
    """With no keys, anyone is let in."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._digests = [_digest(key.encode(errors="surrogateescape")) for key in keys]

    def let_in(self, query: str, headers: Mapping[str, str]) -> bool:
        """Whether a request carries one of the keys. Its parts come decoded as Latin-1."""
        if not self._digests:
            return True
        in_query = parse_qs(query, encoding="latin-1").get("key", [""])[0]
        bearer = headers.get("authorization", "").partition(" ")[2]
        given = _digest((in_query or headers.get("x-goog-api-key") or bearer).encode("latin-1"))
        return sum(hmac.compare_digest(given, key) for key in self._digests) > 0


def _digest(key: bytes) -> bytes:
    """Digests are equally long, so comparing them does not give away a key's length."""
    return hashlib.sha256(key).digest()
