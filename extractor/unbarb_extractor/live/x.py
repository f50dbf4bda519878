"""`x:QUERY`: recent search, or the filtered stream."""

import logging
import time
from collections.abc import Iterator
from typing import Any

from unbarb_extractor.live import MALFORMED
from unbarb_extractor.live.x_api import CursorTooOldError, XApi
from unbarb_extractor.platforms import x
from unbarb_shared.errors import ConfigError
from unbarb_shared.records import Post

logger = logging.getLogger(__name__)

_SMALLEST_PAGE, _LARGEST_PAGE = 10, 100
_ORIGINALS_KEPT = 5000


class XSource:
    """X bills each post that it returns, so one run never asks for more than `budget`."""

    live = True

    def __init__(
        self,
        query: str = "",
        *,
        budget: int = 0,
        stream: bool = False,
        poll_seconds: float = 30.0,
        url: str | None = None,
        retry_seconds: float = 5.0,
        quiet_seconds: float = 25.0,
    ) -> None:
        if not query:
            raise ConfigError("give a query, as in 'x:python lang:en'")
        if budget < _SMALLEST_PAGE:
            raise ConfigError("X bills each post: set the most to read, 10 or more, with --budget")
        self._api = XApi(url, retry_seconds, quiet_seconds)
        self._query = query
        self._left = budget
        self._streams = stream
        self._poll_seconds = poll_seconds
        self._originals: dict[str, x.Tweet] = {}

    def read(self, cursor: str | None = None) -> Iterator[Post]:
        """The query's posts after `cursor`, until the budget is spent."""
        yield from self._stream(cursor) if self._streams else self._search(cursor)

    def _search(self, cursor: str | None) -> Iterator[Post]:
        """Pages run from new to old, so a cursor is three ids: where the sweep stops, where it
        began, and how far back it has come."""
        since, newest, until = (cursor if cursor and cursor != "stream" else "::").split(":")
        token = None
        while self._left >= _SMALLEST_PAGE:
            bounds = {"since_id": since, "until_id": until, "next_token": token}
            try:
                page = self._api.search(
                    self._query,
                    max_results=min(_LARGEST_PAGE, self._left),
                    **{name: value for name, value in bounds.items() if value},
                )
            except CursorTooOldError:
                logger.warning("X: the saved cursor is over a week old, so some posts are missed")
                since, newest, until, token = "", "", "", None
                continue
            for id, post in self._posts(page):
                newest = newest or id
                post.cursor = f"{since}:{newest}:{id}"
                yield post
            if not (token := page.get("meta", {}).get("next_token")):
                # A restart finishes the last sweep first, and then goes straight on to new posts.
                resumed, since, newest, until = bool(until), newest or since, "", ""
                if not resumed and not self._poll_seconds:
                    return
                time.sleep(0 if resumed else self._poll_seconds)
        logger.warning("X: stopping, as the budget is spent")

    def _stream(self, cursor: str | None) -> Iterator[Post]:
        if cursor:
            logger.warning("X: the stream cannot go back, so posts since the last run are missed")
        for line in self._api.stream(self._query):
            for _, post in self._posts(line):
                post.cursor = "stream"
                yield post
            if self._left <= 0:
                logger.warning("X: stopping, as the budget is spent")
                return

    def _posts(self, page: Any) -> Iterator[tuple[str, Post]]:
        tweets = x.tweets_of(page) if isinstance(page, dict) else []
        self._left -= len(tweets)
        self._fetch_originals(tweets)
        for tweet in tweets:
            if isinstance(tweet, dict) and "id" in tweet:
                yield str(tweet["id"]), self._post(tweet)
            else:
                logger.warning("X: left out a post that has no id")

    def _post(self, tweet: x.Tweet) -> Post:
        try:
            post = x.read_v2(tweet, self._originals, {})
        except MALFORMED:
            return Post(source="x", id=str(tweet["id"]), error="a malformed post")
        if (original := _cut_from(tweet)) and original not in self._originals:
            post.error = "a cut retweet, whose original is gone or beyond the budget"
        return post

    def _fetch_originals(self, tweets: list[x.Tweet]) -> None:
        """Only for cut retweets. An expansion would also bill each quoted and answered post."""
        if len(self._originals) > _ORIGINALS_KEPT:
            self._originals.clear()
        wanted = sorted(set(filter(None, map(_cut_from, tweets))) - self._originals.keys())
        if ids := wanted[: max(0, self._left)]:
            originals = x.tweets_of(self._api.look_up(ids))
            self._left -= len(originals)
            self._originals |= {tweet["id"]: tweet for tweet in originals}


def _cut_from(tweet: x.Tweet) -> str | None:
    """The id of the post that this is a cut retweet of."""
    try:
        retweeted = x.reference(tweet, "retweeted")
        return str(retweeted["id"]) if retweeted and tweet["text"].endswith("…") else None
    except MALFORMED:
        return None
