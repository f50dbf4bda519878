"""Score posts for toxicity, and rewrite the flagged ones so that they are safe to show."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unbarb.moderator import Moderator
    from unbarb_shared.conformance import check_classifier, check_sink, check_source
    from unbarb_shared.errors import UnbarbError
    from unbarb_shared.labels import LABELS
    from unbarb_shared.plugins import Classifier, Sink, Source
    from unbarb_shared.policy import Policy
    from unbarb_shared.records import Action, Edit, Post, Result, Review

__version__ = "0.1.0"
__all__ = [
    "LABELS",
    "Action",
    "Classifier",
    "Edit",
    "Moderator",
    "Policy",
    "Post",
    "Result",
    "Review",
    "Sink",
    "Source",
    "UnbarbError",
    "check_classifier",
    "check_sink",
    "check_source",
]

_HOMES = (
    "unbarb_shared.labels",
    "unbarb_shared.errors",
    "unbarb_shared.records",
    "unbarb_shared.policy",
    "unbarb_shared.plugins",
    "unbarb_shared.conformance",
    "unbarb.moderator",
)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `unbarb --help` starts at once."""
    if name in __all__:
        return next(vars(home)[name] for home in map(import_module, _HOMES) if name in vars(home))
    raise AttributeError(f"module 'unbarb' has no attribute '{name}'")
