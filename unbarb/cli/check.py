"""`unbarb check`."""

import sys

from pydantic_core import to_json

from unbarb.moderator import Moderator
from unbarb.outputs.terminal import show_verdict
from unbarb_shared.settings import Settings


def check(text: str, settings: Settings) -> None:
    """Judge one text."""
    moderator = Moderator.from_settings(settings)
    [result] = moderator.moderate([text])
    explanation = moderator.explain(text) if settings.explain and result.scores else None
    if settings.json_output:
        extra = {"explanation": explanation} if settings.explain else {}
        sys.stdout.buffer.write(to_json(result.model_dump() | extra) + b"\n")
        return
    show_verdict(result)
    if explanation:
        from unbarb.outputs.explanation import show_explanation

        show_explanation(result, explanation, moderator.thresholds)
