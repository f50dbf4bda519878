"""The neutralize stage: pass, rewrite or withhold each post."""

from collections.abc import Generator, Mapping, Sequence
from functools import cached_property
from typing import Any

from unbarb_neutralizer.rewriter import Rewriter
from unbarb_neutralizer.rulebook import Rulebook
from unbarb_shared.plugins import Classifier
from unbarb_shared.policy import Policy
from unbarb_shared.records import Action, Result, ScoredPost

_ScoreMap = Mapping[str, float | None]
_Decision = Generator[str, _ScoreMap, Result]
"""Yields each text that it needs scored, so that many posts' questions share a batch."""

_DOUBT = 0.8
"""Once a post is flagged, this share of a withholding threshold rules out a rewrite."""
_NO_SUBSTITUTE = "abuse that no substitution removes"


class Neutralize:
    """`classifier` checks the rewrites: one is shown only if it scores under every threshold."""

    def __init__(self, classifier: Classifier, policy: Policy) -> None:
        policy.check_labels(classifier.labels)
        self._classifier = classifier
        self._policy = policy
        if policy.rules or policy.allow:
            _ = self._rulebook  # a bad rule is reported now, not at the first flagged post

    def __call__(self, posts: Sequence[ScoredPost], *, rewrite: bool = True) -> list[Result]:
        results = {i: result for i, post in enumerate(posts) if (result := self._unflagged(post))}
        open_cases = {i: self._decide(p, rewrite) for i, p in enumerate(posts) if i not in results}
        answers: Sequence[Any] = [None] * len(open_cases)
        while open_cases:
            questions = []
            for (i, case), answer in zip(list(open_cases.items()), answers, strict=True):
                try:
                    questions.append(case.send(answer))
                except StopIteration as decided:
                    results[i] = decided.value
                    del open_cases[i]
            answers = self._classifier.score(questions) if questions else []
        return [results[i] for i in range(len(posts))]

    @cached_property
    def _rulebook(self) -> Rulebook:
        return Rulebook(self._policy)

    def _over(
        self, scores: _ScoreMap, defaults: Mapping[str, float], share: float = 1
    ) -> list[str]:
        """The labels that reach their thresholds, or that share of them."""
        thresholds = {**defaults, **self._policy.thresholds}
        return [
            label
            for label, score in scores.items()
            if score is not None and score >= share * thresholds.get(label, 0.5)
        ]

    def _unflagged(self, post: ScoredPost) -> Result | None:
        if unscored := post.why_unscored():
            return Result(**post.carried(), action=unscored[0], reason=unscored[1])
        if not post.scores:
            reason = "the post has no scores: pass it through unbarb classify first"
            return Result(**post.carried(), action=Action.ERROR, reason=reason)
        return None if self._over(post.scores, post.thresholds) else self._harmless(post)

    def _harmless(self, post: ScoredPost) -> Result:
        if self._cannot_judge(post):
            return _result(post, Action.UNSUPPORTED, reason="not English")
        return _result(post, Action.PASSED, output=post.text)

    def _cannot_judge(self, post: ScoredPost) -> bool:
        return post.foreign and not self._policy.pass_unsupported

    def _decide(self, post: ScoredPost, may_rewrite: bool) -> _Decision:
        rewriter = Rewriter(post.text or "", self._rulebook, self._policy)
        scores: _ScoreMap = post.scores or {}
        defaults: Mapping[str, float] = post.thresholds
        if (rest := rewriter.without_allowed_words()) is not None:
            scores, defaults = (yield rest) if rest.strip() else {}, self._classifier.thresholds
            if not self._over(scores, defaults):
                return self._harmless(post)
        suspected = self._over(scores, defaults, _DOUBT)
        reason = self._reason_to_withhold(post, suspected, rewriter.verdicts)
        reason = reason or (None if may_rewrite else "rewriting is turned off")
        for rewrite in () if reason else rewriter.rewrites():
            still = self._over((yield rewrite.to_check), self._classifier.thresholds)
            if not still:
                fields = {"output": rewrite.output, "edits": rewrite.edits}
                return _result(
                    post, Action.REWRITTEN, flagged=True, spans=rewriter.spans(), **fields
                )
        reason = reason or _NO_SUBSTITUTE
        return _result(post, Action.WITHHELD, flagged=True, spans=rewriter.spans(), reason=reason)

    def _reason_to_withhold(
        self, post: ScoredPost, over: list[str], verdicts: set[str]
    ) -> str | None:
        """Judged on the original, since a softened threat can fool the classifier."""
        found = {*over, "identity_hate"} if "!hate" in verdicts else set(over)
        if labels := [label for label in self._policy.withhold if label in found]:
            return ", ".join(labels)
        if self._cannot_judge(post):
            return "not English, so a rewrite cannot be checked"
        if verdicts and self._policy.mode == "substitute":
            return "sexually explicit" if "!explicit" in verdicts else _NO_SUBSTITUTE
        return None


def _result(post: ScoredPost, action: Action, **fields: Any) -> Result:
    return Result(**post.carried(), scores=post.scores, model=post.model, action=action, **fields)
