"""Propose rewrites of a flagged post, the lightest first. The decision has them scored."""

from collections.abc import Callable, Iterator

from unbarb_neutralizer.languages.en.repair import Swap
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.syntax import MASK
from unbarb_neutralizer.rewriters.attempts import Attempt, Rewrite, attempts
from unbarb_neutralizer.rewriters.mask import mask
from unbarb_neutralizer.rewriters.replace import replace
from unbarb_neutralizer.screening import is_own, is_verdict
from unbarb_shared.policy import Policy

_Rewriter = Callable[[Reading, Attempt, Policy], Rewrite | None]
_REWRITERS: dict[str, _Rewriter] = {"substitute": replace, "remove": replace, "mask": mask}

__all__ = ["Rewrite", "required_edits", "rewrites"]


def rewrites(reading: Reading, policy: Policy) -> Iterator[Rewrite]:
    """Each is worked out only once the one before it has failed."""
    seen = {reading.text}
    for attempt in attempts(reading):
        mode = reading.mode_for(attempt.changes, policy.mode)
        rewrite = _REWRITERS[mode](reading, attempt, policy) if attempt.changes else None
        if rewrite and rewrite.to_check not in seen:
            seen.add(rewrite.to_check)
            yield rewrite


def required_edits(reading: Reading, policy: Policy) -> Rewrite | None:
    """For a post that the model does not flag: the policy's own rules, and masks on cited slurs."""
    attempt = next(attempts(reading))
    changes = [c for c in attempt.changes if is_own(c) or c.rule.choices == (MASK,)]
    if not changes or (policy.mode == "substitute" and any(map(is_verdict, changes))):
        return None
    rewrite = _REWRITERS[policy.mode](reading, attempt._replace(changes=changes), policy)
    if rewrite and policy.swearing == "allow":
        others = [c for c in attempt.changes if c not in changes]
        swearing = [Swap(first, last, "", rule.name) for first, last, rule in others + changes]
        return rewrite._replace(to_check=reading.text_after(swearing))
    return rewrite
