import sqlite3
from collections.abc import Sequence

from unbarb import Result


class ShownComments:
    """Keeps what may be shown in a SQLite table: `--sink shown:shown.db`."""

    def __init__(self, path: str) -> None:
        self.database = sqlite3.connect(path)
        self.database.execute(
            "CREATE TABLE IF NOT EXISTS shown (source, id, output, PRIMARY KEY (source, id))"
        )

    def deliver(self, results: Sequence[Result]) -> None:
        with self.database:  # commits before it returns
            for result in results:
                key = result.source, result.id
                self.database.execute("DELETE FROM shown WHERE source = ? AND id = ?", key)
                if result.output is not None:
                    row = *key, result.output
                    self.database.execute("INSERT INTO shown VALUES (?, ?, ?)", row)

    def close(self) -> None:
        self.database.close()
