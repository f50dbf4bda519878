"""An X archive cuts long posts in `tweets.js`, and keeps their text in `note-tweet.js`.

A note seldom names its post, and a thread's posts are all written in one second, so a note is
known by its time and by how it starts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from unbarb_extractor.dates import as_time
from unbarb_extractor.files.json_rows import read_json
from unbarb_extractor.files.rows import Row
from unbarb_extractor.platforms.markup import unescape
from unbarb_shared.fields import field_at

_CUT = re.compile(r"…(?:\s*https?://\S+)*\s*$")
_NOT_WORDS = re.compile(r"https?://\S*|@\w*|\W")
_SURELY_WHOLE = 200
_SECONDS_APART = (0, -1, 1, -2, 2)


def with_long_texts(rows: Iterator[Row], path: Path | None) -> Iterator[Row]:
    """The archive's rows, each with its note's text if one lies beside the file."""
    notes = _Notes(path) if path and path.with_name("note-tweet.js").exists() else None
    for row in rows:
        tweet = row.fields.get("tweet")
        if notes and isinstance(tweet, dict) and (text := notes.text_of(tweet)):
            tweet["note_tweet"] = {"text": text.replace("&", "&amp;")}  # notes are not escaped
        yield row


class _Notes:
    def __init__(self, tweets: Path) -> None:
        self._tweets = tweets
        self._by_id: dict[str, str] = {}
        self._by_second: dict[int | None, list[str]] = defaultdict(list)
        for note in _entries(tweets.with_name("note-tweet.js"), "noteTweet"):
            text = field_at(note, "core.text") or field_at(note, "noteTweetResults.text")
            if text and "tweetId" in note:
                self._by_id[str(note["tweetId"])] = str(text)
            elif text:
                self._by_second[_second(note.get("createdAt"))].append(str(text))

    def text_of(self, tweet: dict[str, Any]) -> str | None:
        if text := self._by_id.get(str(tweet.get("id_str"))):
            return text
        shown = unescape(str(tweet.get("full_text") or ""))
        is_cut = bool(_CUT.search(shown[-_SURELY_WHOLE:]))
        if not (is_cut or len(shown) > _SURELY_WHOLE) or not (
            when := _second(tweet.get("created_at"))
        ):
            return None
        near = [text for gap in _SECONDS_APART for text in self._by_second.get(when + gap, ())]
        start = _NOT_WORDS.sub("", shown)
        alike = {text for text in near if start and _NOT_WORDS.sub("", text).startswith(start)}
        if len(alike) == 1:
            return alike.pop()
        same_second = self._by_second.get(when, [])
        is_alone = is_cut and len(same_second) == 1 and self._posts_by_second[when] == 1
        return same_second[0] if is_alone else None

    @cached_property
    def _posts_by_second(self) -> Counter[int | None]:
        parts = self._tweets.parent.glob("tweet*.js")
        tweets = (tweet for part in parts for tweet in _entries(part, "tweet"))
        return Counter(_second(t.get("created_at")) for t in tweets if "full_text" in t)


def _entries(path: Path, key: str) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as file:
        yield from (
            entry for row in read_json(file) if isinstance(entry := row.fields.get(key), dict)
        )


def _second(written: object) -> int | None:
    moment = as_time(written)
    return int(moment.timestamp()) if moment else None
