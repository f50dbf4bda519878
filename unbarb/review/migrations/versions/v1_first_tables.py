"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    """Create them."""
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    connection, zeros = op.get_bind(), None
    if connection.dialect.name == "sqlite":
        zeros = sa.text(f"(zeroblob({connection.scalar(sa.text('PRAGMA page_size'))}))")
    op.create_table(
        "review_items",
        sa.Column("number", serial, primary_key=True),
        sa.Column("key", sa.LargeBinary, nullable=False),
        sa.Column("queued_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("waiting", sa.Boolean, nullable=False),
        sa.Column("urgency", sa.Integer, nullable=False),
        sa.Column("community", sa.Text, nullable=False),
        sa.Column("labels", sa.Text, nullable=False),
        sa.Column("overturned", sa.Text, nullable=False),
        sa.Column("request", sa.Text),
        sa.Column("padding", sa.LargeBinary, server_default=zeros),
        sa.Column("searched", sa.Text, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Index("review_items_by_key", "key", unique=True),
        sa.Index("review_items_by_expiry", "expires_at"),
        sa.Index("review_items_in_order", "waiting", "urgency", "number", "labels", "overturned"),
        sa.Index("review_items_by_community", "waiting", "community", "urgency", "number"),
        sa.Index("review_items_by_request", "waiting", "request", "urgency", "number"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "review_log",
        sa.Column("number", serial, primary_key=True),
        sa.Column("key", sa.LargeBinary, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("source", sa.JSON, nullable=False),
        sa.Column("id", sa.JSON, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("moderator", sa.Text),
        sa.Column("labels", sa.JSON),
        sa.Column("padding", sa.LargeBinary, server_default=zeros),
        sa.Column("output", sa.JSON),
        sa.Column("note", sa.JSON),
        sa.Index("review_log_by_key", "key"),
        sa.Index("review_log_by_event", "event", "at"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "review_claims",
        sa.Column("moderator", sa.Text, primary_key=True),
        sa.Column("item", sa.BigInteger, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
    )
    op.create_table(
        "review_cursors",
        sa.Column("reader", sa.Text, primary_key=True),
        sa.Column("position", sa.BigInteger, nullable=False),
    )
    if connection.dialect.name == "postgresql":
        # The planner's statistics would keep samples of posts after their deletion.
        for column in ("result", "searched"):
            op.execute(f"ALTER TABLE review_items ALTER {column} SET STATISTICS 0")
