"""`reddit:SUBREDDIT+SUBREDDIT`, through praw."""

import logging
import re
import time
from collections.abc import Iterator
from typing import Any, Literal

from unbarb_extractor.live import MALFORMED, Backoff, credential
from unbarb_extractor.platforms.reddit import read_item
from unbarb_shared.errors import ConfigError, InputError, require
from unbarb_shared.records import Post

logger = logging.getLogger(__name__)

_LISTINGS = {"comments": "t1_", "new": "t3_"}
_PAGE = 100
_PAGES_KEPT_BY_REDDIT = 10
_REMEMBERED = 4 * _PAGE


class RedditSource:
    """Polls the listings itself, since praw's stream repeats items after a restart.

    Items can show up late and out of order, so the cursor is the ids last seen, not the highest.
    """

    live = True

    def __init__(
        self,
        subreddits: str = "",
        *,
        kinds: Literal["both", "comments", "submissions"] = "both",
        poll_seconds: float = 5.0,
        url: str | None = None,
    ) -> None:
        names = [name.strip().removeprefix("r/") for name in re.split("[+,]", subreddits)]
        if not all(re.fullmatch(r"\w+", name, re.ASCII) for name in names):
            raise ConfigError("name the subreddits, as in reddit:python+rust")
        praw, self._errors = require("praw", "reddit"), require("prawcore", "reddit")
        self._name = "r/" + "+".join(names)
        left_out = {"comments": "new", "submissions": "comments"}.get(kinds)
        self._listings = [listing for listing in _LISTINGS if listing != left_out]
        self._poll_seconds = poll_seconds
        self._backoff = Backoff(poll_seconds)
        self._reddit = praw.Reddit(
            client_id=credential("REDDIT_CLIENT_ID"),
            client_secret=credential("REDDIT_CLIENT_SECRET"),
            user_agent=credential("REDDIT_USER_AGENT"),
            check_for_updates=False,
            **({"oauth_url": url, "reddit_url": url} if url else {}),
        )

    def read(self, cursor: str | None = None) -> Iterator[Post]:
        """Each item that `cursor` does not list, oldest first, without end."""
        seen = {
            listing: [id for id in (cursor or "").split() if id.startswith(prefix)]
            for listing, prefix in _LISTINGS.items()
        }
        while True:
            for listing in self._listings:
                for post in self._unseen(listing, set(seen[listing])):
                    seen[listing] = [*seen[listing][1 - _REMEMBERED :], post.id]
                    post.cursor = " ".join(id for ids in seen.values() for id in ids)
                    yield post
            time.sleep(self._poll_seconds)

    def _unseen(self, listing: str, seen: set[str]) -> list[Post]:
        """Oldest first. It pages back until it meets an item that it knows."""
        found: dict[str, Post] = {}
        after = None
        for _ in range(_PAGES_KEPT_BY_REDDIT):
            page = self._page(listing, after)
            posts = [_read_child(child, listing) for child in page["children"]]
            found |= {post.id: post for post in posts}
            after = page["after"]
            if not seen or not seen.isdisjoint(found) or not after:
                break
        if seen and len(found) >= _PAGE and seen.isdisjoint(found):
            logger.warning("%s: Reddit lists only its newest items, so some are missed", self._name)
        return [post for post in reversed(found.values()) if post.id not in seen]

    def _page(self, listing: str, after: str | None) -> Any:
        errors = self._errors
        while True:
            try:
                parameters = {"limit": _PAGE, **({"after": after} if after else {})}
                path = f"{self._name}/{listing}/"
                page = self._reddit.request(method="GET", path=path, params=parameters)["data"]
                self._backoff.reset()
                return page
            except (errors.RequestException, errors.BadJSON) as error:
                self._backoff.wait(f"Reddit: {type(error).__name__}")
            except (errors.NotFound, errors.Forbidden, errors.Redirect):
                raise InputError(f"{self._name} does not exist, or is private or banned") from None
            except errors.PrawcoreException as error:
                self._recover(error)

    def _recover(self, error: Exception) -> None:
        """By status, since renewing the token raises one kind of exception for every status."""
        response: Any = getattr(error, "response", None)
        status = getattr(response, "status_code", 0)
        if status == 429:
            reset = response.headers.get("retry-after") or response.headers.get("x-ratelimit-reset")
            is_number = re.fullmatch(r"\d+(\.\d+)?", reset or "")
            self._backoff.wait("Reddit: rate limit", float(reset) if is_number else 0)
        elif status >= 500 or status == 408:
            self._backoff.wait(f"Reddit: error {status}")
        else:
            raise InputError(f"Reddit refused the credentials: {error}") from None


def _read_child(child: Any, listing: str) -> Post:
    id = "unknown"
    try:
        id = str(child["data"]["id"])
        return read_item(child["data"])
    except MALFORMED:
        return Post(source="reddit", id=_LISTINGS[listing] + id, error="a malformed item")
