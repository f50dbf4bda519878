"""Decide one post: pass, rewrite or withhold it, and whether a person should look at it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from unbarb_neutralizer import excuses, grounds, screening
from unbarb_neutralizer.case import Case
from unbarb_neutralizer.grounds import Ground
from unbarb_neutralizer.languages import why_unsupported
from unbarb_neutralizer.margins import NEAR
from unbarb_neutralizer.scoring import Asking
from unbarb_neutralizer.vetting import best_rewrite
from unbarb_neutralizer.watchlist import Watchlists
from unbarb_shared.labels import ATTACKS, SELF_HARM, ScoreMap, reached
from unbarb_shared.policy import Policy
from unbarb_shared.records import Action, Result, Review, ScoredPost


class Judge:
    """Applies one community's policy to scored posts."""

    def __init__(self, policy: Policy, *, rewrite: bool = True) -> None:
        self._policy = policy
        self._rewrite = rewrite
        self._watchlists = Watchlists(policy)

    def decide_quickly(self, post: ScoredPost) -> Result | None:
        """The result for a post that plainly needs no action. None for the others."""
        if unscored := post.why_unscored():
            return Result(**post.carried(), action=unscored[0], reason=unscored[1])
        if not post.scores:
            reason = "the post has no scores: pass it through unbarb classify first"
            return Result(**post.carried(), action=Action.ERROR, reason=reason)
        thresholds = self._thresholds(post)
        is_near = reached(post.scores, thresholds, NEAR)  # nearly no post is
        labels = reached(post.scores, thresholds) if is_near else []
        if SELF_HARM in labels and not _attacks_someone(post.scores, labels):
            fields = {"output": post.text, "labels": [SELF_HARM], "review": Review.SELF_HARM}
            return _result(post, Action.PASSED, **fields)
        if labels or self._watchlists.of(post).may_match(post.text or ""):
            return None
        return self._unflagged(post, Review.DOUBTFUL if is_near else None)

    def decide(self, post: ScoredPost) -> Asking[Result]:
        """The scores sent in must come from the model that scored `post`."""
        case = self._case(post)
        allows_words = case.labels and self._policy.allow
        if allows_words and (abuse := excuses.abuse_by_allowed_word(case, self._plain.of(post))):
            return self._withheld(case, self._bar(case) or abuse)
        case.judge_by((yield from excuses.scores_that_count(case)))
        if not case.needs_action:
            return self._excused(case)
        if ground := self._bar(case):
            return self._withheld(case, ground)
        if self._policy.swearing == "allow" and (yield from excuses.only_swears(case)):
            case.judge_by({})
            if not case.needs_action:
                return self._excused(case)
        if not self._rewrite:
            return self._withheld(case, _fault(case)._replace(reason="rewriting is turned off"))
        if not (rewrite := (yield from best_rewrite(case))):
            return self._withheld(case, _fault(case))
        review = self._review(post, _doubtful(rewrite.scores, case.thresholds))
        fields = {"output": rewrite.output, "edits": rewrite.edits, "review": review}
        return _flagged(case, Action.REWRITTEN, _fault(case), **fields)

    def decide_without_model(self, post: ScoredPost, why: str) -> Result:
        """A post that needs action is withheld, since no rewrite of it can be checked."""
        case = self._case(post)
        if not case.needs_action:
            return self._excused(case)
        return self._withheld(case, self._bar(case) or _fault(case)._replace(reason=why))

    @cached_property
    def _plain(self) -> Watchlists:
        return Watchlists(Policy())

    def _case(self, post: ScoredPost) -> Case:
        return Case(post, self._policy, self._watchlists.of(post))

    def _thresholds(self, post: ScoredPost) -> dict[str, float]:
        return post.thresholds | self._policy.thresholds

    def _cannot_judge(self, post: ScoredPost) -> bool:
        return post.foreign and not self._policy.pass_unsupported

    def _bar(self, case: Case) -> Ground | None:
        """Why no part of the post may be shown. A softened threat can fool the classifier."""
        if "blocked" in case.found:
            return grounds.BLOCKED
        if labels := [label for label in self._policy.withhold if label in case.labels]:
            return grounds.for_labels(labels)
        if "identity_hate" in self._policy.withhold and case.has_slur:
            return grounds.SLUR
        if case.labels and (labels := case.withholding(case.scores, NEAR)):
            return grounds.for_labels(labels, only_near=True)
        if self._cannot_judge(case.post):
            reason = f"{why_unsupported(case.post)}, so a rewrite cannot be checked"
            return _fault(case)._replace(reason=reason)
        for change in case.changes if case.labels else case.own_changes:
            if screening.wishes_harm(change) and "threat" in self._policy.withhold:
                return grounds.HARM
            if screening.is_explicit(change) and self._policy.mode == "substitute":
                return grounds.EXPLICIT
        return None

    def _review(self, post: ScoredPost, otherwise: Review | None) -> Review | None:
        """Self-harm is raised to a person whatever else becomes of the post."""
        is_self_harm = SELF_HARM in reached(post.scores or {}, self._thresholds(post))
        return Review.SELF_HARM if is_self_harm else otherwise

    def _excused(self, case: Case) -> Result:
        review = self._review(case.post, _doubtful(case.scores, case.thresholds))
        return self._unflagged(case.post, review)

    def _unflagged(self, post: ScoredPost, review: Review | None) -> Result:
        if self._cannot_judge(post):
            review = self._review(post, Review.UNSUPPORTED)
            return _result(post, Action.UNSUPPORTED, reason=why_unsupported(post), review=review)
        return _result(post, Action.PASSED, output=post.text, review=review)

    def _withheld(self, case: Case, ground: Ground) -> Result:
        review = self._review(case.post, Review.WITHHELD)
        return _flagged(case, Action.WITHHELD, ground, reason=ground.reason, review=review)


def _fault(case: Case) -> Ground:
    """The gravest thing that is wrong with a post that the policy lets be rewritten."""
    if case.is_demeaning:
        return grounds.DEMEANING
    if case.labels and case.is_attack:
        return grounds.ATTACK
    if case.own_changes:
        return grounds.OWN_RULE
    if case.hits:
        return grounds.CITED if "cited" in case.found else grounds.SLUR
    swears = any(screening.is_swearing(change) for change in case.changes)
    return grounds.SWEARING if swears else grounds.UNCLEAR


def _attacks_someone(scores: ScoreMap, labels: list[str]) -> bool:
    """People in distress call themselves names, so an attack must outscore the self-harm."""
    self_harm = scores[SELF_HARM] or 0
    return any((scores[label] or 0) > self_harm for label in labels if label in ATTACKS)


def _doubtful(scores: ScoreMap, thresholds: Mapping[str, float]) -> Review | None:
    return Review.DOUBTFUL if reached(scores, thresholds, NEAR) else None


def _flagged(case: Case, action: Action, ground: Ground, **fields: Any) -> Result:
    fields.update(flagged=True, labels=case.labels, spans=case.spans(), advice=ground.advice)
    return _result(case.post, action, **fields)


def _result(post: ScoredPost, action: Action, **fields: Any) -> Result:
    fields.update(scores=post.scores, model=post.model, language=post.language)
    return Result(**post.carried(), action=action, **fields)
