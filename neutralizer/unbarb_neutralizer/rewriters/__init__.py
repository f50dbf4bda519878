"""Propose rewrites of a flagged post, the lightest first. The decision has them scored."""

from collections.abc import Iterator

from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.rewriters.attempts import Rewrite, attempts
from unbarb_neutralizer.rewriters.mask import mask
from unbarb_neutralizer.rewriters.replace import replace
from unbarb_shared.policy import Policy

_REWRITERS = {"substitute": replace, "remove": replace, "mask": mask}


def rewrites(reading: Reading, policy: Policy) -> Iterator[Rewrite]:
    """Each is worked out only once the one before it has failed."""
    seen = {reading.text}
    for attempt in attempts(reading):
        mode = reading.mode_for(attempt.changes, policy.mode)
        rewrite = _REWRITERS[mode](reading, attempt, policy) if attempt.changes else None
        if rewrite and rewrite.to_check not in seen:
            seen.add(rewrite.to_check)
            yield rewrite
