"""An X archive cuts long posts in `tweets.js`, and keeps their text in `note-tweet.js`."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from unbarb_extractor.files.json_rows import read_json
from unbarb_extractor.files.rows import Row
from unbarb_extractor.platforms.x import V1_DATE


def with_long_texts(rows: Iterator[Row], path: Path | None) -> Iterator[Row]:
    """The archive's rows, each with its note's text if one lies beside the file."""
    notes = dict(_notes(path.with_name("note-tweet.js"))) if path else {}
    for row in rows:
        tweet = row.fields.get("tweet")
        if notes and isinstance(tweet, dict) and "created_at" in tweet:
            second = int(datetime.strptime(tweet["created_at"], V1_DATE).timestamp())
            if text := notes.get(tweet.get("id_str", "")) or notes.get(second):
                tweet["note_tweet"] = {"text": text.replace("&", "&amp;")}  # notes are not escaped
        yield row


def _notes(path: Path) -> Iterator[tuple[str | int, str]]:
    """Each note's text, by its post's id or else by the second in which it was written."""
    if path.exists():
        with path.open(encoding="utf-8") as file:
            for note in (row.fields.get("noteTweet", {}) for row in read_json(file)):
                if text := (note.get("core") or note.get("noteTweetResults") or {}).get("text"):
                    written = note.get("createdAt")
                    second = written and int(datetime.fromisoformat(written).timestamp())
                    yield note.get("tweetId") or second, text
