"""What made a set of results, so that they can be cited and made again."""

from typing import Any

from pydantic import BaseModel

from unbarb import __version__


class Provenance(BaseModel):
    """Parquet output keeps it as JSON. What is not known is None."""

    version: str | None = __version__
    model: str | None = None
    thresholds: dict[str, float] | None = None
    policy: dict[str, Any] | None = None
    """The keys that differ from the default policy."""
    seed: int | None = None
