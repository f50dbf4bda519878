"""Reddit's comments and submissions, from its API or from Pushshift and Arctic Shift dumps."""

from typing import Any

from unbarb_extractor.platforms.markup import unescape
from unbarb_shared.records import DELETED_TEXTS, Post

_GONE = DELETED_TEXTS | {"[deleted by user]"}


def recorded_posts(fields: dict[str, Any]) -> list[Post] | None:
    """See the package. Dumps are escaped, while the live source asks for raw text."""
    if "created_utc" in fields and "id" in fields and ("body" in fields or "selftext" in fields):
        post = read_item(fields)
        post.text = post.text and unescape(post.text)
        return [post]
    return None


def read_item(item: dict[str, Any]) -> Post:
    """One comment or submission. `item` becomes the post's `meta`, with the id as it was."""
    if "body" in item and not item.get("title"):
        kind, text = "t1_", item.pop("body")
    else:
        kind, text = "t3_", _submission_text(item)
    if (notes := item.get("_meta")) and notes.get("was_deleted_later"):
        text = "[deleted]"
    author, when = item.get("author"), item["created_utc"]
    post = Post(
        source="reddit",
        id=kind + str(item["id"]).removeprefix(kind),
        text=text,
        created_at=when,
        author=None if author == "[deleted]" else author,
        community=item.get("subreddit"),
        parent_id=item.get("parent_id"),
    )
    post.meta = item
    return post


def _submission_text(item: dict[str, Any]) -> str:
    """Reddit goes on showing the title of a post whose body is gone."""
    parts = [item.pop(name, None) for name in ("title", "selftext", "body")]
    written = [str(part) for part in parts if part not in (None, "")]
    shown = [part for part in written if part not in _GONE]
    return "[deleted]" if written and not shown else "\n\n".join(shown).strip()
