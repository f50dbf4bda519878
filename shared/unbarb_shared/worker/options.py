"""The worker's options."""

from unbarb_shared.options import Options, option


class WorkerOptions(Options):
    """How batches are formed, and how many failures are too many."""

    panel = "Worker"

    batch_size: int = option(2048, "N", "The most posts in a batch.", gt=0)
    batch_wait: float = option(0.005, "SECONDS", "How long to wait to fill one.", ge=0)
    max_dead_share: float = option(
        0.5, "SHARE", "Stop when more of the recent posts break the stage.", gt=0, le=1
    )
