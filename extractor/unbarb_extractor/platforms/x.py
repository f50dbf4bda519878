"""Posts from X: API v2 in both its spellings, twarc2, v1.1 and the account archive."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from unbarb_extractor.platforms.markup import unescape
from unbarb_shared.records import Post

Tweet = dict[str, Any]

V1_DATE = "%a %b %d %H:%M:%S %z %Y"
_V2_MARKS = ("edit_history_tweet_ids", "edit_history_post_ids", "__twarc", "public_metrics")


def recorded_posts(fields: dict[str, Any]) -> list[Post] | None:
    """See the package."""
    if "text" in fields and "id" in fields and any(mark in fields for mark in _V2_MARKS):
        return [read_v2(fields, {}, {})]
    if _is_page(fields):
        return read_page(fields)
    tweet = (
        fields["tweet"] if len(fields) == 1 and isinstance(fields.get("tweet"), dict) else fields
    )
    if "id_str" in tweet and "created_at" in tweet and ("full_text" in tweet or "text" in tweet):
        return [_read_v1(tweet)]
    if len(fields) == 1 and isinstance(notice := fields.get("delete"), dict):
        return [Post(source="x", id=notice["status"]["id_str"], op="delete")]
    return None


def read_page(page: dict[str, Any]) -> list[Post]:
    """A search response, or one line of the stream."""
    includes = page.get("includes", {})
    originals = {tweet["id"]: tweet for tweet in _either(includes, "tweets", "posts") or ()}
    users = {user["id"]: user for user in includes.get("users", ())}
    return [read_v2(tweet, originals, users) for tweet in tweets_of(page)]


def tweets_of(page: dict[str, Any]) -> list[Tweet]:
    """A response's `data`, which is a list, one post, or missing."""
    data = page.get("data") or []
    return data if isinstance(data, list) else [data]


def reference(tweet: Tweet, kind: str) -> Tweet | None:
    """The post that `tweet` has `retweeted` or `replied_to`."""
    kinds = (kind, "reposted") if kind == "retweeted" else (kind,)
    references = _either(tweet, "referenced_tweets", "referenced_posts") or ()
    return next((found for found in references if found["type"] in kinds), None)


def read_v2(tweet: Tweet, originals: Mapping[str, Tweet], users: Mapping[str, Any]) -> Post:
    """An edit keeps the id of the post's first version."""
    text = _full_text(tweet)
    if retweeted := reference(tweet, "retweeted"):
        original = originals.get(retweeted["id"], retweeted)
        if "text" in original:
            text = _with_retweet_prefix(text, _full_text(original))
    history = _either(tweet, "edit_history_tweet_ids", "edit_history_post_ids") or [tweet["id"]]
    if not isinstance(history, list):  # in a table it is the text of a list
        history = [tweet["id"]]
    user = tweet.get("author") or users.get(tweet.get("author_id", ""), {})
    parent = reference(tweet, "replied_to")
    return Post(
        source="x",
        id=min(map(str, history), key=lambda id: (len(id), id)),
        text=unescape(text),
        created_at=tweet.get("created_at"),
        author=user.get("username") or tweet.get("author_id"),
        parent_id=parent["id"] if parent else None,
        meta=_other_fields(tweet),
    )


def _read_v1(tweet: Tweet) -> Post:
    text = _full_text(tweet)
    if original := tweet.get("retweeted_status"):
        text = _with_retweet_prefix(text, _full_text(original))
    when = tweet["created_at"]
    return Post(
        source="x",
        id=tweet["id_str"],
        text=unescape(text),
        created_at=datetime.strptime(when, V1_DATE) if when[0].isalpha() else when,
        author=tweet.get("user", {}).get("screen_name"),
        parent_id=tweet.get("in_reply_to_status_id_str"),
        meta=_other_fields(tweet),
    )


def _is_page(fields: dict[str, Any]) -> bool:
    if "data" not in fields:
        return len(fields) <= 3 and "result_count" in str(fields.get("meta", ""))
    if any(name in fields for name in ("__twarc", "includes", "matching_rules")):
        return True
    first = tweets_of(fields)[:1]
    marked = first and isinstance(first[0], dict) and any(mark in first[0] for mark in _V2_MARKS)
    return bool(marked) or "result_count" in str(fields.get("meta", ""))


def _either(fields: dict[str, Any], old_name: str, new_name: str) -> Any:
    return fields.get(old_name) or fields.get(new_name)


def _full_text(tweet: Tweet) -> str:
    long = _either(tweet, "note_tweet", "note_post") or tweet.get("extended_tweet") or tweet
    return str(_either(long, "full_text", "text") or "")


def _with_retweet_prefix(cut: str, original: str) -> str:
    prefix, colon, _ = cut.partition(": ")
    return f"{prefix}: {original}" if colon and prefix.startswith("RT @") else original


def _other_fields(tweet: Tweet) -> dict[str, Any]:
    return {name: value for name, value in tweet.items() if name not in ("text", "full_text")}
