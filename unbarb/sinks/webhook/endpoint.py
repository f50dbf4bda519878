"""Sign one message and post it."""

import base64
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from typing import NamedTuple

import requests
import urllib3
from standardwebhooks import Webhook

from unbarb_shared.errors import ConfigError

CONNECTIONS = 8

_TIMEOUT_SECONDS = 20
_ANSWER_BYTES = 65_536
_SHORTEST_KEY_BYTES = 24
_PASSING_REFUSALS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)


class Answer(NamedTuple):
    """How a request ended. Its description holds nothing that the receiver wrote."""

    description: str
    status: int = 0
    retry_after: float = 0

    @property
    def is_accepted(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_refusal(self) -> bool:
        """Whether the same request would get the same answer."""
        return 300 <= self.status < 500 and self.status not in _PASSING_REFUSALS


class Endpoint:
    """The receiver's address. It may hold a token, so no message quotes it."""

    def __init__(self, url: str, secrets: Sequence[str]) -> None:
        if not secrets:
            raise ConfigError("--webhook needs UNBARB_WEBHOOK_SECRET in the environment")
        self._signers = [Webhook(_key(secret)) for secret in secrets]
        self._url = _checked(url)
        self._session = requests.Session()

    def post(self, body: bytes) -> Answer:
        """Try once. The id follows from the body, so a retry has the same one."""
        id, now = f"msg_{hashlib.sha256(body).hexdigest()[:32]}", datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "user-agent": "unbarb",
            "webhook-id": id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(s.sign(id, now, body.decode()) for s in self._signers),
        }
        try:
            with self._session.post(
                self._url,
                body,
                headers=headers,
                timeout=_TIMEOUT_SECONDS,
                allow_redirects=False,  # results go to no host that the user did not name
                stream=True,
            ) as response:
                response.raw.read(_ANSWER_BYTES)  # a connection is reused once its answer is read
        except (OSError, urllib3.exceptions.HTTPError) as error:
            return Answer(type(error).__name__)
        asked = response.headers.get("retry-after", "")
        status = response.status_code
        return Answer(f"HTTP {status}", status, float(asked) if asked.isdecimal() else 0)

    def close(self) -> None:
        """Close the connections."""
        self._session.close()


def _key(secret: str) -> bytes:
    with suppress(ValueError):
        encoded = secret.removeprefix("whsec_").rstrip("=")
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if len(key) >= _SHORTEST_KEY_BYTES:
            return key
    raise ConfigError(
        f"UNBARB_WEBHOOK_SECRET must be {_SHORTEST_KEY_BYTES} or more random bytes in base64, "
        "such as the output of: echo whsec_$(openssl rand -base64 32)"
    )


def _checked(url: str) -> str:
    with suppress(ValueError):
        requests.Request("POST", url).prepare()
        if url.lower().startswith(("http://", "https://")):
            return url
    raise ConfigError("--webhook takes a URL, such as https://forum.example/unbarb")
