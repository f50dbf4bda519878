"""The keys: those that may only score, and each moderator's own."""

import hashlib
import hmac
from collections.abc import Mapping
from urllib.parse import parse_qs

from unbarb.server.errors import RequestError
from unbarb.server.options import HttpOptions

_ANONYMOUS = "anonymous"


class Keys:
    """With no API keys, anyone may score. A request's parts come decoded as Latin-1."""

    def __init__(self, options: HttpOptions) -> None:
        self._scorers = [_digest_of(key) for key in options.api_keys]
        self._moderators = {_digest_of(key): name for name, key in options.moderators()}
        is_shared = options.api_keys or options.public_url or options.allow_origin
        self._anyone_moderates = not (self._moderators or is_shared)

    def let_in(self, query: str, headers: Mapping[str, str]) -> bool:
        """Whether a request may score."""
        if not self._scorers:
            return True
        given = _given(query, headers)
        known = (*self._scorers, *self._moderators)
        return sum(hmac.compare_digest(given, key) for key in known) > 0

    def check_viewer(self, query: str, headers: Mapping[str, str]) -> None:
        """Once there are moderators, only they may read other people's original posts."""
        if self._moderators:
            self.moderator(query, headers)

    def moderator(self, query: str, headers: Mapping[str, str]) -> str:
        """The name of the moderator who sent a request. Anyone else is refused."""
        if self._anyone_moderates:
            return _ANONYMOUS
        given = _given(query, headers)
        if names := [n for key, n in self._moderators.items() if hmac.compare_digest(given, key)]:
            return names[0]
        status = 403 if self._scorers else 401
        raise RequestError(status, "This needs a moderator's key, from UNBARB_MODERATOR_KEYS.")


def _given(query: str, headers: Mapping[str, str]) -> bytes:
    in_query = parse_qs(query, encoding="latin-1").get("key", [""])[0]
    bearer = headers.get("authorization", "").partition(" ")[2]
    return _digest((in_query or headers.get("x-goog-api-key") or bearer).encode("latin-1"))


def _digest_of(key: str) -> bytes:
    return _digest(key.encode(errors="surrogateescape"))


def _digest(key: bytes) -> bytes:
    """Digests are equally long, so comparing them does not give away a key's length."""
    return hashlib.sha256(key).digest()
