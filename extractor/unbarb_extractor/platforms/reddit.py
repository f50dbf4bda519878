"""Reddit's comments and submissions, from its API or from Pushshift and Arctic Shift dumps."""

from collections.abc import Iterator
from typing import Any

from unbarb_extractor.dates import as_time
from unbarb_extractor.platforms.markup import unescape
from unbarb_shared.records import DELETED_TEXTS, Post

_KINDS = ("Listing", "t1", "t3", "more")
_GONE = DELETED_TEXTS | {"[deleted by user]"}


def recorded_posts(fields: dict[str, Any]) -> list[Post] | None:
    """See the package. Dumps are escaped, while the live source asks for raw text."""
    if fields.get("kind") in _KINDS and isinstance(fields.get("data"), dict):
        return list(_listed_posts(fields))
    return list(_with_replies(fields)) if _is_item(fields) else None


def _is_item(fields: dict[str, Any]) -> bool:
    if "id" not in fields or not ("body" in fields or "selftext" in fields):
        return False
    is_submission = "title" in fields and ("selftext" in fields or "subreddit" in fields)
    return "created_utc" in fields or (
        is_submission and fields.keys().isdisjoint(("text", "comment"))
    )


def _listed_posts(thing: dict[str, Any]) -> Iterator[Post]:
    """What the API wraps as {"kind", "data"}. A "more" holds only the ids of further comments."""
    if thing["kind"] == "Listing":
        for child in thing["data"]["children"]:
            yield from _listed_posts(child)
    elif thing["kind"] in ("t1", "t3"):
        yield from _with_replies(dict(thing["data"]))


def _with_replies(item: dict[str, Any]) -> Iterator[Post]:
    replies = item.pop("replies") if isinstance(item.get("replies"), dict) else None
    post = read_item(item)
    post.text = post.text and unescape(post.text)
    yield post
    if replies:
        yield from _listed_posts(replies)


def read_item(item: dict[str, Any]) -> Post:
    """One comment or submission. `item` becomes the post's `meta`, with the id as it was."""
    if "body" in item and not item.get("title"):
        kind, text = "t1_", item.pop("body")
    else:
        kind, text = "t3_", _submission_text(item)
    if (notes := item.get("_meta")) and notes.get("was_deleted_later"):
        text = "[deleted]"
    author, when = item.get("author"), item.get("created_utc")
    post = Post(
        source="reddit",
        id=kind + str(item["id"]).removeprefix(kind),
        text=text,
        created_at=as_time(when) if isinstance(when, str) else when,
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
