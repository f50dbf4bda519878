"""Jetstream's events, in both versions of its protocol."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from unbarb_shared.fields import field_at
from unbarb_shared.records import Post

COLLECTION = "app.bsky.feed.post"

_SCHEME = "at://"
_POSTS_REMEMBERED = 200_000


def recorded_posts(fields: dict[str, Any]) -> list[Post] | None:
    """See the package. Likes, follows and most account events hold no post."""
    if not (
        ("did" in fields and "time_us" in fields) or ("payload" in fields and "$type" in fields)
    ):
        return None
    event = fields.get("payload", fields)
    if field_at(event, "account.status") == "deleted":
        did = event["did"]  # its posts' ids all start with the id below, and a slash
        return [Post(source="bluesky", id=_SCHEME + did, op="delete", author=did)]
    commit = event.get("commit", event)
    if commit.get("collection") != COLLECTION:
        return []
    id = f"{_SCHEME}{event['did']}/{COLLECTION}/{commit['rkey']}"
    # The record's own `createdAt` is whatever its author's client claims.
    seen = (
        datetime.fromtimestamp(event["time_us"] / 1e6, UTC) if "time_us" in event else event["time"]
    )
    if commit["operation"] == "delete":
        return [Post(source="bluesky", id=id, op="delete", author=event["did"], created_at=seen)]
    record = commit["record"]
    post = Post(
        source="bluesky",
        id=id,
        text=_with_descriptions(record),
        created_at=seen,
        author=event["did"],
        parent_id=record.get("reply", {}).get("parent", {}).get("uri"),
        meta={"langs": record.get("langs") or [], "cid": commit.get("cid")},
    )
    return [post]


def with_deleted_accounts(posts: Iterable[Post]) -> Iterator[Post]:
    """Bluesky deletes an account in one event. Put a deletion of each recent post before it."""
    by_account: OrderedDict[str, dict[str, None]] = OrderedDict()
    remembered = 0
    for post in posts:
        if post.id.startswith(_SCHEME):
            account, slash, _ = post.id.removeprefix(_SCHEME).partition("/")
            ids = by_account.pop(account, {})
            remembered -= len(ids)
            if post.op == "post":
                ids[post.id] = None
            elif slash:
                ids.pop(post.id, None)
            else:
                yield from (Post.deletion(post.source, id) for id in ids)
                ids = {}
            if ids:
                by_account[account] = ids
                remembered += len(ids)
            while remembered > _POSTS_REMEMBERED:
                remembered -= len(by_account.popitem(last=False)[1])
        yield post


def _with_descriptions(record: dict[str, Any]) -> Any:
    """What the author wrote of each image or video is shown too."""
    media = field_at(record, "embed.media") or record.get("embed")
    images = field_at(media, "images")
    described = images if isinstance(images, list) else [media]
    alts = [alt for item in described if isinstance(alt := field_at(item, "alt"), str) and alt]
    return "\n\n".join([record.get("text") or "", *alts]).strip() if alts else record.get("text")
