"""Read a review queue's decisions as labelled posts."""

import logging
import os
from typing import TYPE_CHECKING

from unbarb_shared.errors import InputError
from unbarb_shared.labels import LABELS, SELF_HARM
from unbarb_shared.records import Post

if TYPE_CHECKING:
    from unbarb.review.examples import DecidedPost

logger = logging.getLogger(__name__)

_SQLITE_HEADER = b"SQLite format 3\0"


def is_review_queue(name: str) -> bool:
    """Whether an input is a database's URL or a SQLite file."""
    if not os.path.isfile(name):
        return "://" in name and name.startswith(("postgres", "sqlite"))
    with open(name, "rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def read_decisions(address: str) -> list[Post]:
    """Each post has a column for each label that its decision speaks to."""
    from unbarb.review.examples import decided_posts  # SQLAlchemy is slow to import

    decided = list(decided_posts(address))
    if not decided:
        raise InputError("the review queue holds no decided post")
    logger.info("the review queue holds %s decided posts", f"{len(decided):,}")
    named = (label for post in decided for label in post.corrected_labels or post.result.labels)
    labels = list(dict.fromkeys([*LABELS, *named]))
    return [
        Post.model_validate(post.result.carried() | {"meta": _cells(post, labels)})
        for post in decided
    ]


def _cells(post: "DecidedPost", labels: list[str]) -> dict[str, bool]:
    raised, corrected = post.result.labels, post.corrected_labels
    if corrected is not None:
        cells = {label: label in corrected for label in labels}
        # Whoever adds only `insult` to a post does not mean that it is not toxic.
        if "toxic" not in (*raised, *corrected) and set(corrected) & set(LABELS) - {SELF_HARM}:
            del cells["toxic"]
        return cells
    if post.result.review == SELF_HARM and not post.result.flagged:
        return {}  # it is shown, swearing and all, and so the decision is about no label
    if post.decision == "release":
        return {label: False for label in labels if label != SELF_HARM}
    return dict.fromkeys([label for label in raised if label != SELF_HARM] or ["toxic"], True)
