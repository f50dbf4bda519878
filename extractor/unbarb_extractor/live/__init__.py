"""Sources that follow a platform as it happens."""

import logging
import os
import time

from unbarb_shared.errors import ConfigError

logger = logging.getLogger(__name__)

TIMEOUT = 30.0
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError)
"""What reading an odd event raises. It becomes an `error` result, and the feed goes on."""


def credential(name: str) -> str:
    """A secret, which only ever comes from the environment."""
    if value := os.environ.get(name) or os.environ.get(f"UNBARB_{name}"):
        return value
    raise ConfigError(f"set {name} in the environment")


class Backoff:
    """Waits longer after each failure in a row."""

    def __init__(self, first: float) -> None:
        self._first = self._next = first

    def wait(self, reason: str, seconds: float | None = None) -> None:
        """Log the reason, and wait: for `seconds` if the service named a time."""
        seconds = max(seconds or 0, self._next)
        logger.warning("%s; trying again in %.0f s", reason, seconds)
        time.sleep(seconds)
        self._next = min(2 * self._next, 64 * self._first)

    def reset(self) -> None:
        """Call after a success."""
        self._next = self._first
