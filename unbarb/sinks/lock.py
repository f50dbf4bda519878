"""Keep two runs from writing one file."""

import weakref
from contextlib import suppress
from pathlib import Path

from unbarb_shared.errors import ConfigError


class WriterLock:
    """The system holds it for this process, so a run that is killed leaves nothing to clear."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock, Timeout  # slow to import, and most commands need none

        marker = Path(f"{path.resolve()}.lock")
        lock = FileLock(marker, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise ConfigError(
                f"another run is writing {path}: wait for it, or choose another file"
            ) from None

        def release() -> None:
            with suppress(OSError):  # Windows removes no open file, and filelock does it there
                marker.unlink()
            lock.release()

        self.release = weakref.finalize(self, release)
