"""`unbarb check`."""

import sys

from unbarb.moderator import Moderator
from unbarb.outputs.terminal import show_verdict
from unbarb_shared.settings import Settings
from unbarb_shared.transports.pipe import PipeOutbox


def check(text: str, settings: Settings) -> None:
    """Judge one text."""
    results = Moderator.from_settings(settings).moderate([text])
    if settings.json_output:
        PipeOutbox(sys.stdout.buffer).deliver(results)
    else:
        show_verdict(results[0])
