"""Each platform's JSON as posts, the same whether it comes live or from a recording."""

from typing import Any

from unbarb_extractor.platforms import bluesky, reddit, x
from unbarb_shared.records import Post

_READERS = (
    ("Reddit", reddit.recorded_posts),
    ("X", x.recorded_posts),
    ("Jetstream", bluesky.recorded_posts),
)


def recorded_posts(fields: dict[str, Any]) -> list[Post] | None:
    """The posts in one row of a platform's recording; None for any other row."""
    for name, read in _READERS:
        try:
            if (posts := read(fields)) is not None:
                return posts
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError, OSError):
            raise ValueError(f"a malformed {name} record") from None
    return None


def is_recording(fields: dict[str, Any]) -> bool:
    """Whether a record is in one of the platforms' forms, be it broken or not."""
    try:
        return recorded_posts(dict(fields)) is not None
    except ValueError:
        return True
