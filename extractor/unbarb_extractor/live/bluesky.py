"""`bluesky:KEYWORDS`, through Jetstream."""

import logging
import time
from collections import OrderedDict
from collections.abc import Iterator

from unbarb_extractor.filters import keyword_pattern
from unbarb_extractor.live import MALFORMED, TIMEOUT, Backoff
from unbarb_extractor.platforms import bluesky, recorded_posts
from unbarb_shared import wire
from unbarb_shared.errors import InputError, require
from unbarb_shared.records import Post

logger = logging.getLogger(__name__)

_MICRO = 1_000_000
_LOOK_BACK = 36 * 3600 * _MICRO
_REWIND = 3 * _MICRO
_REMEMBERED = 20_000
_TRIES_AT_START = 3


class BlueskySource:
    """New posts in `languages` ("" for all) that hold any keyword, and every deletion."""

    live = True

    def __init__(
        self,
        keywords: str = "",
        *,
        languages: str = "en",
        url: str = "wss://jetstream1.us-east.bsky.network/subscribe",
        quiet_seconds: float = TIMEOUT,
        retry_seconds: float = 1.0,
    ) -> None:
        self._client = require("websockets.sync.client", "bluesky")
        self._failures = (OSError, require("websockets", "bluesky").WebSocketException)
        self._keywords = keyword_pattern([word for word in keywords.split(",") if word.strip()])
        self._languages = {language.strip() for language in languages.lower().split(",")} - {""}
        self._url = url
        self._quiet_seconds = quiet_seconds
        self._backoff = Backoff(retry_seconds)

    def read(self, cursor: str | None = None) -> Iterator[Post]:
        """See `Source`. The cursor is Jetstream's `time_us`."""
        return bluesky.with_deleted_accounts(self._posts(cursor))

    def _posts(self, cursor: str | None) -> Iterator[Post]:
        start = int(cursor or 0)
        if start and start < time.time() * _MICRO - _LOOK_BACK:
            logger.warning("Bluesky: Jetstream keeps 36 hours, so some posts since are missed")
        seen: OrderedDict[int, None] = OrderedDict()
        latest, failures = start, 0
        while True:
            try:
                # Events near a reconnection can be lost or reordered, so go back a little.
                for message in self._messages(max(start, latest - _REWIND)):
                    when, posts = _parse(message)
                    if 0 < when <= start or hash(message) in seen:
                        continue
                    latest, seen[hash(message)] = max(latest, when), None
                    if len(seen) > _REMEMBERED:
                        seen.popitem(last=False)
                    self._backoff.reset()
                    for post in filter(self._wanted, posts):
                        post.cursor = str(latest)
                        yield post
            except self._failures as error:
                problem = "it went quiet" if isinstance(error, TimeoutError) else error
                failures += 1
                if not seen and failures >= _TRIES_AT_START:
                    raise InputError(f"cannot read Bluesky at {self._url}: {problem}") from None
                self._backoff.wait(f"Bluesky: {problem}")

    def _messages(self, cursor: int) -> Iterator[bytes]:
        query = f"?wantedCollections={bluesky.COLLECTION}" + (f"&cursor={cursor}" if cursor else "")
        # A message past the limit would end each connection at the same place.
        with self._client.connect(self._url + query, close_timeout=1, max_size=None) as socket:
            while True:
                yield socket.recv(self._quiet_seconds, decode=False)

    def _wanted(self, post: Post) -> bool:
        if post.op == "delete" or post.error:
            return True  # its post may have been delivered long ago
        tags = post.meta["langs"] if isinstance(post.meta["langs"], list) else []
        languages = {tag.lower().partition("-")[0] for tag in tags if isinstance(tag, str)}
        if self._languages and languages and not languages & self._languages:
            return False
        return not self._keywords or bool(self._keywords.search(post.text or ""))


def _parse(message: bytes) -> tuple[int, list[Post]]:
    """Anyone can write any record, so a malformed one is an `error` result like any bad row."""
    when = 0
    try:
        if len(message) > wire.MAX_ROW_CHARACTERS:
            raise ValueError
        event = wire.parse_json(message.decode())
        when = int(event["time_us"])
        return when, recorded_posts(event) or []
    except MALFORMED:
        return when, [Post(source="bluesky", id=f"event-{when}", error="a malformed event")]
