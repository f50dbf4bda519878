import sqlite3
from collections.abc import Iterator
from contextlib import closing

from unbarb import Post


class ForumSource:
    """The comments in a forum's SQLite database: `unbarb run forum:forum.db`."""

    def __init__(self, path: str) -> None:
        self.path = path

    def read(self, cursor: str | None = None) -> Iterator[Post]:
        query = "SELECT id, author, body FROM comments WHERE id > ? ORDER BY id"
        with closing(sqlite3.connect(self.path)) as database:
            for id, author, body in database.execute(query, [int(cursor or 0)]):
                yield Post(source="forum", id=str(id), author=author, text=body, cursor=str(id))
