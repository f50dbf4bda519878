import sqlite3
from collections.abc import Sequence

from unbarb import Result

# Only a Kafka service numbers its results, since only its replicas can overtake each other.
KEEP_THE_LATEST = """
    INSERT INTO latest VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET output = excluded.output, sequence = excluded.sequence
    WHERE coalesce(excluded.sequence > sequence, TRUE)
"""


class ShownComments:
    """Keeps what may be shown in SQLite: `--sink shown:shown.db`.

    A deleted post keeps an empty row, so that a late result cannot bring it back.
    """

    def __init__(self, path: str) -> None:
        self.database = sqlite3.connect(path)
        self.database.executescript("""
            CREATE TABLE IF NOT EXISTS latest (
                source, id, output, sequence, PRIMARY KEY (source, id));
            CREATE VIEW IF NOT EXISTS shown AS
                SELECT source, id, output FROM latest WHERE output IS NOT NULL;
        """)

    def deliver(self, results: Sequence[Result]) -> None:
        rows = [(result.source, result.id, result.output, result.sequence) for result in results]
        with self.database:  # commits before it returns
            self.database.executemany(KEEP_THE_LATEST, rows)

    def close(self) -> None:
        self.database.close()
