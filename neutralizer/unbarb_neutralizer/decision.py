"""Decide one post: pass, rewrite or withhold it, and whether a person should look at it."""

from collections.abc import Callable, Generator, Mapping
from functools import cached_property
from typing import Any

from unbarb_neutralizer import screening
from unbarb_neutralizer.languages import is_english, why_unsupported
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.rulebook import Rulebook
from unbarb_neutralizer.rewriters import rewrites
from unbarb_shared.labels import ATTACKS, SELF_HARM, ScoreMap, flagging, reached
from unbarb_shared.policy import Policy
from unbarb_shared.records import Action, Result, Review, ScoredPost

Deliberation = Generator[str, ScoreMap, Result]
"""Yields each text that it needs scored and is sent its scores, so that posts share a batch."""

_NEAR = 0.8
"""From this share of a threshold, a score is near it."""
_NO_SUBSTITUTE = "abuse that no substitution removes"


class Judge:
    """Applies a policy to scored posts."""

    def __init__(self, policy: Policy, *, rewrite: bool = True) -> None:
        self._policy = policy
        self._rewrite = rewrite
        if policy.rules or policy.allow:
            _ = self._rulebook  # a bad rule is reported now, not at the first flagged post

    def decide_unflagged(self, post: ScoredPost) -> Result | None:
        """The result for a post that needs no rewrite. None for a flagged one."""
        if unscored := post.why_unscored():
            return Result(**post.carried(), action=unscored[0], reason=unscored[1])
        if not post.scores:
            reason = "the post has no scores: pass it through unbarb classify first"
            return Result(**post.carried(), action=Action.ERROR, reason=reason)
        thresholds = self._thresholds(post)
        if not reached(post.scores, thresholds, _NEAR):  # nearly every post ends here
            return self._unflagged(post, None)
        labels = reached(post.scores, thresholds)
        if SELF_HARM in labels and not _attacks_someone(post.scores, labels):
            fields = {"output": post.text, "labels": [SELF_HARM], "review": Review.SELF_HARM}
            return _result(post, Action.PASSED, **fields)
        return None if labels else self._unflagged(post, Review.DOUBTFUL)

    def decide_flagged(self, post: ScoredPost) -> Deliberation:
        """The scores sent in must come from the model that scored `post`."""
        reading, thresholds = self._read(post), self._thresholds(post)
        scores: ScoreMap = post.scores or {}
        if (rest := screening.without_allowed_words(reading)) is not None:
            scores = (yield rest) if rest.strip() else {}
            if not flagging(scores, thresholds):
                return self._unflagged(post, self._review(post, _doubtful(scores, thresholds)))
        labels, reason = self._labels_and_reason(post, reading, scores)
        if reason or not self._rewrite:
            return self._withheld(post, reading, labels, reason or "rewriting is turned off")
        for edits, output, to_check in rewrites(reading, self._policy):
            scores = yield to_check
            if not flagging(scores, thresholds):
                review = self._review(post, _doubtful(scores, thresholds))
                fields = {"output": output, "edits": edits, "review": review}
                return _flagged(post, Action.REWRITTEN, reading, labels, **fields)
        return self._withheld(post, reading, labels, _NO_SUBSTITUTE)

    def withhold(self, post: ScoredPost, otherwise: str) -> Result:
        """Withhold a flagged post, for the reason `otherwise` unless the policy has one."""
        reading = self._read(post)
        labels, reason = self._labels_and_reason(post, reading, post.scores or {})
        return self._withheld(post, reading, labels, reason or otherwise)

    @cached_property
    def _rulebook(self) -> Rulebook:
        return Rulebook(self._policy)

    @cached_property
    def _read_other_language(self) -> Callable[[str, str], Reading]:
        from unbarb_neutralizer.languages.reading import Reader  # an English run never needs it

        return Reader(self._policy).read

    def _read(self, post: ScoredPost) -> Reading:
        if not is_english(post):
            return self._read_other_language(post.text or "", post.language)
        return Reading(post.text or "", self._rulebook)

    def _thresholds(self, post: ScoredPost) -> dict[str, float]:
        return post.thresholds | self._policy.thresholds

    def _cannot_judge(self, post: ScoredPost) -> bool:
        return post.foreign and not self._policy.pass_unsupported

    def _labels_and_reason(
        self, post: ScoredPost, reading: Reading, scores: ScoreMap
    ) -> tuple[list[str], str | None]:
        """The labels against a post, and why it must not be rewritten, if it must not.

        This is judged on the original, since a softened threat can fool the classifier.
        """
        thresholds, verdicts = self._thresholds(post), screening.verdicts(reading)
        suspected = set(reached(scores, thresholds, _NEAR))
        if "!hate" in verdicts:
            suspected.add("identity_hate")
        withholding = [label for label in self._policy.withhold if label in suspected]
        labels = list(dict.fromkeys([*flagging(scores, thresholds), *withholding]))
        if withholding:
            return labels, ", ".join(withholding)
        if self._cannot_judge(post):
            return labels, f"{why_unsupported(post)}, so a rewrite cannot be checked"
        if verdicts and self._policy.mode == "substitute":
            return labels, "sexually explicit" if "!explicit" in verdicts else _NO_SUBSTITUTE
        return labels, _NO_SUBSTITUTE if reading.is_beyond_rules(labels) else None

    def _review(self, post: ScoredPost, otherwise: Review | None) -> Review | None:
        """Self-harm is raised to a person whatever else becomes of the post."""
        is_self_harm = SELF_HARM in reached(post.scores or {}, self._thresholds(post))
        return Review.SELF_HARM if is_self_harm else otherwise

    def _unflagged(self, post: ScoredPost, review: Review | None) -> Result:
        if self._cannot_judge(post):
            review = self._review(post, Review.UNSUPPORTED)
            return _result(post, Action.UNSUPPORTED, reason=why_unsupported(post), review=review)
        return _result(post, Action.PASSED, output=post.text, review=review)

    def _withheld(
        self, post: ScoredPost, reading: Reading, labels: list[str], reason: str
    ) -> Result:
        review = self._review(post, Review.WITHHELD)
        return _flagged(post, Action.WITHHELD, reading, labels, reason=reason, review=review)


def _attacks_someone(scores: ScoreMap, labels: list[str]) -> bool:
    """People in distress call themselves names, so an attack must outscore the self-harm."""
    self_harm = scores[SELF_HARM] or 0
    return any((scores[label] or 0) > self_harm for label in labels if label in ATTACKS)


def _doubtful(scores: ScoreMap, thresholds: Mapping[str, float]) -> Review | None:
    return Review.DOUBTFUL if reached(scores, thresholds, _NEAR) else None


def _flagged(
    post: ScoredPost, action: Action, reading: Reading, labels: list[str], **fields: Any
) -> Result:
    spans = screening.offending_spans(reading)
    return _result(post, action, flagged=True, labels=labels, spans=spans, **fields)


def _result(post: ScoredPost, action: Action, **fields: Any) -> Result:
    fields.update(scores=post.scores, model=post.model, language=post.language)
    return Result(**post.carried(), action=action, **fields)
