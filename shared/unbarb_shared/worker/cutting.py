"""Where a batch must end, so that repeating it cannot bring back a deleted post."""

from collections.abc import Sequence

from unbarb_shared.records import Record


def safe_to_repeat(records: Sequence[Record]) -> int:
    """How many records come before the first deletion of a post that is among them.

    A crash repeats only what was not committed. With the cut here, a post is committed before
    its deletion is delivered.
    """
    posts = set()
    for count, record in enumerate(records):
        if not record.is_deletion:
            posts.add((record.source, record.id))
        elif (record.source, record.id) in posts:
            return count
    return len(records)
