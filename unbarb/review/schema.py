"""The tables. A change here needs a file in `migrations/versions`, and a new `REVISION`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "1"
VERSION_TABLE = "review_version"

# SQLite numbers rows by itself only in a column that is declared INTEGER.
_SERIAL = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

# Times are seconds since 1970. A `key` is a digest of a post's source and id, which may be too
# long for an index. JSON columns hold what may contain U+0000, which PostgreSQL's text cannot.
#
# Users' words must come after `padding`, which SQLite fills with a page of zeros. That puts them in
# overflow pages, which never move and which `secure_delete` wipes. When SQLite moves a row between
# ordinary pages, it can leave a copy behind that no later deletion finds.

items = Table(
    "review_items",
    metadata,
    Column("number", _SERIAL, primary_key=True),
    Column("key", LargeBinary, nullable=False),
    Column("queued_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
    # From here to `searched`, all follows from the result and the log, for filters and counts.
    Column("waiting", Boolean, nullable=False),
    Column("urgency", Integer, nullable=False),
    Column("community", Text, nullable=False),
    Column("labels", Text, nullable=False),
    Column("overturned", Text, nullable=False),
    Column("request", Text),
    Column("padding", LargeBinary),
    Column("searched", Text, nullable=False),
    Column("result", Text, nullable=False),
    Index("review_items_by_key", "key", unique=True),
    Index("review_items_by_expiry", "expires_at"),
    Index("review_items_in_order", "waiting", "urgency", "number", "labels", "overturned"),
    Index("review_items_by_community", "waiting", "community", "urgency", "number"),
    Index("review_items_by_request", "waiting", "request", "urgency", "number"),
    sqlite_autoincrement=True,
)
"""One row for each post in the queue, with the model's result for its newest text."""

log = Table(
    "review_log",
    metadata,
    Column("number", _SERIAL, primary_key=True),
    Column("key", LargeBinary, nullable=False),
    Column("digest", Text, nullable=False),
    Column("source", JSON, nullable=False),
    Column("id", JSON, nullable=False),
    Column("event", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("moderator", Text),
    Column("labels", JSON(none_as_null=True)),
    Column("padding", LargeBinary),
    Column("output", JSON(none_as_null=True)),
    Column("note", JSON(none_as_null=True)),
    Index("review_log_by_key", "key"),
    Index("review_log_by_event", "event", "at"),
    sqlite_autoincrement=True,
)
"""What happened to each text of a post. It outlives the item, so a replay finds the decision."""

claims = Table(
    "review_claims",
    metadata,
    Column("moderator", Text, primary_key=True),
    Column("item", BigInteger, nullable=False),
    Column("until", Double, nullable=False),
)
"""The item that each moderator has open."""

cursors = Table(
    "review_cursors",
    metadata,
    Column("reader", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
)
"""How far each reader has carried out the log."""
