"""Alembic's scripts, which bring a database up to `schema.REVISION`."""
