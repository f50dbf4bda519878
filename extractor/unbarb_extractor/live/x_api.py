"""Calls to X through tweepy, with the waiting and the counting that it leaves to its user."""

import logging
import time
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import parse_qs, urlsplit

from unbarb_extractor.live import TIMEOUT, Backoff, credential
from unbarb_shared import wire
from unbarb_shared.errors import InputError, require

tweepy = require("tweepy", "x")

import requests  # noqa: E402  (comes with tweepy)

logger = logging.getLogger(__name__)
logging.getLogger("tweepy").setLevel(logging.CRITICAL)  # its debug log prints the token

FIELDS = ["created_at", "author_id", "referenced_tweets", "note_tweet", "lang"]

_HOST = "https://api.twitter.com"
_RECONNECT_SECONDS = 60.0
_RULE_TAG = "unbarb"
_REFUSALS = {
    401: "X refused X_BEARER_TOKEN",
    402: "the X account has no credits left",
    403: "X does not allow this account to make that request",
}


class CursorTooOldError(Exception):
    """X searches only the last seven days."""


class _Adapter(requests.adapters.HTTPAdapter):
    """tweepy sets no timeout, and has X's address as a literal."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = url

    def send(self, request: Any, *arguments: Any, **options: Any) -> Any:
        request.url = request.url.replace(_HOST, self._url, 1)
        return super().send(request, **{**options, "timeout": options.get("timeout") or TIMEOUT})


class XApi:
    """Each method returns X's JSON."""

    def __init__(self, url: str | None, retry_seconds: float, quiet_seconds: float) -> None:
        self._token = credential("X_BEARER_TOKEN")
        self._url = url
        self._quiet_seconds = quiet_seconds
        self._backoff = Backoff(retry_seconds)
        self._client = self._connected(tweepy.Client(self._token, return_type=dict))

    def search(self, query: str, **parameters: Any) -> Any:
        """One page of recent search."""
        search = self._client.search_recent_tweets
        return self._call(lambda: search(query, tweet_fields=FIELDS, **parameters))

    def look_up(self, ids: list[str]) -> Any:
        """Up to 100 posts by id."""
        return self._call(lambda: self._client.get_tweets(ids, tweet_fields=FIELDS))

    def stream(self, query: str) -> Iterator[Any]:
        """The filtered stream's lines, across reconnections."""
        client = self._connected(tweepy.StreamingClient(self._token, return_type=dict))
        self._set_rule(client, query)
        while True:
            try:
                yield from self._connection(client)
                self._backoff.wait("X closed the stream; what is posted meanwhile is missed")
            except requests.RequestException:
                self._backoff.wait("X's stream broke off; what is posted meanwhile is missed")

    def _connection(self, client: Any) -> Iterator[Any]:
        # Not client.filter(): it retries a refused token for ever and swallows exceptions.
        def connect() -> Any:
            response = client.session.get(
                f"{_HOST}/2/tweets/search/stream",
                params={"tweet.fields": ",".join(FIELDS)},
                headers={"Authorization": f"Bearer {self._token}"},
                stream=True,
                timeout=self._quiet_seconds,
            )
            if not response.ok:
                raise tweepy.HTTPException(response)
            return response

        with self._call(connect) as response:
            for line in filter(bytes.strip, response.iter_lines(chunk_size=None)):
                try:
                    yield wire.parse_json(line.decode())
                except ValueError:
                    logger.warning("X: a line of the stream was cut short")

    def _set_rule(self, client: Any, query: str) -> None:
        """Keep one rule of ours. The account's other rules are not ours to delete."""
        rules = self._call(client.get_rules).get("data", [])
        if stale := [r["id"] for r in rules if r.get("tag") == _RULE_TAG and r["value"] != query]:
            self._call(lambda: client.delete_rules(stale))
        if any(rule.get("tag") != _RULE_TAG and rule["value"] != query for rule in rules):
            logger.warning("X: the account's other stream rules also deliver, and use the budget")
        if all(rule["value"] != query for rule in rules):
            added = self._call(lambda: client.add_rules(tweepy.StreamRule(query, _RULE_TAG)))
            if errors := added.get("errors"):
                raise InputError(f"X refused the query: {errors[0].get('details') or errors[0]}")

    def _connected(self, client: Any) -> Any:
        client.session.mount(_HOST, _Adapter(self._url or _HOST))
        client.session.trust_env = not self._url
        return client

    def _call(self, request: Callable[[], Any]) -> Any:
        while True:
            try:
                answer = request()
                self._backoff.reset()
                return answer
            except tweepy.HTTPException as error:
                self._recover(error.response)
            except requests.RequestException as error:
                self._backoff.wait(f"X: {type(error).__name__}")

    def _recover(self, response: Any) -> None:
        status = response.status_code
        if status == 429 and "usage-capped" in response.text:
            raise InputError("the X account has reached its usage cap")
        if status == 429 and "TooManyConnections" in response.text:
            # X is yet to notice that the last connection closed. The reset time is not about this.
            self._backoff.wait("X: the account's stream is already connected", _RECONNECT_SECONDS)
        elif status == 429:
            reset = float(response.headers.get("x-rate-limit-reset", 0))
            self._backoff.wait("X: rate limit", reset - time.time())
        elif status >= 500:
            self._backoff.wait(f"X: error {status}")
        elif status == 400 and _blames_cursor(response):
            raise CursorTooOldError
        else:
            raise InputError(_REFUSALS.get(status, f"X answered {status}: {response.text[:300]}"))


def _blames_cursor(response: Any) -> bool:
    """X also names these parameters where it lists the ones that it takes."""
    asked = parse_qs(urlsplit(response.url).query)
    return any(name in asked and name in response.text for name in ("since_id", "until_id"))
