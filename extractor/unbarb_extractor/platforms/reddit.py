"""Reddit's comments and submissions, from its API or from Pushshift and Arctic Shift dumps."""

from typing import Any

from unbarb_shared.records import DELETED_TEXTS, Post


def recorded_posts(fields: dict[str, Any]) -> list[Post] | None:
    """See the package."""
    if "created_utc" in fields and "id" in fields and ("body" in fields or "selftext" in fields):
        return [read_item(fields)]
    return None


def read_item(item: dict[str, Any]) -> Post:
    """One comment or submission. `item` becomes the post's `meta`."""
    if "body" in item:
        kind, text = "t1_", item.pop("body")
    else:
        title, body = item.pop("title", None) or "", item.pop("selftext") or ""
        kind, text = "t3_", body if body in DELETED_TEXTS else f"{title}\n\n{body}".strip()
    if (notes := item.get("_meta")) and notes.get("was_deleted_later"):
        text = "[deleted]"
    author, when = item.get("author"), item["created_utc"]
    post = Post(
        source="reddit",
        id=kind + str(item.pop("id")).removeprefix(kind),
        text=text,
        created_at=when,
        author=None if author == "[deleted]" else author,
        community=item.get("subreddit"),
        parent_id=item.get("parent_id"),
    )
    post.meta = item
    return post
