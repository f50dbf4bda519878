"""A position in a file, which holds as long as the posts before it stay the same."""

import zlib
from collections.abc import Iterator

from unbarb_shared.records import Post

_CHANGED = "cannot resume: the part that was already read has changed; start over with --no-resume"


def after_cursor(posts: Iterator[Post], cursor: str | None) -> Iterator[Post]:
    """The posts after `cursor`, each with its own. Raises ValueError if the earlier ones differ.

    The checksum is of posts and not of bytes, so an array or an archive that grew goes on too.
    """
    done, _, expected = (cursor or "0").partition(":")  # version 0.1.0 kept no checksum
    already_read = int(done)
    count = checksum = 0
    for count, post in enumerate(posts, 1):
        checksum = zlib.crc32(f"{post.id}\0{post.op}\0{post.text}\0".encode(), checksum)
        if count > already_read:
            post.cursor = f"{count}:{checksum}"
            yield post
        elif count == already_read and expected not in ("", str(checksum)):
            raise ValueError(_CHANGED)
    if count < already_read:
        raise ValueError(_CHANGED)
