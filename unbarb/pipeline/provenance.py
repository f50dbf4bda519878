"""What made a set of results, so that they can be cited and made again."""

from importlib.metadata import version
from typing import Any

from pydantic import BaseModel


class Provenance(BaseModel):
    """Parquet output keeps it as JSON. What is not known is None."""

    version: str | None = version("unbarb")
    model: str | None = None
    thresholds: dict[str, float] | None = None
    policy: dict[str, Any] | None = None
    """The keys that differ from the default policy."""
    seed: int | None = None
