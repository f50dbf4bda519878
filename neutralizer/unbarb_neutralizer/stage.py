"""The neutralize stage: decide a batch of posts, and have their rewrites scored together."""

import logging
from collections.abc import Sequence
from typing import Any

from unbarb_neutralizer.decision import Deliberation, Judge
from unbarb_shared.plugins import Classifier
from unbarb_shared.policy import Policy
from unbarb_shared.records import Result, ScoredPost

logger = logging.getLogger(__name__)


class Neutralize:
    """A rewrite is shown only if the model that flagged the post finds nothing in it.

    `classifier.version` is NAME@VERSION, as in a scored post's `model`.
    """

    def __init__(self, classifier: Classifier, policy: Policy, *, rewrite: bool = True) -> None:
        policy.check_labels(classifier.labels)
        self._classifier = classifier
        self._judge = Judge(policy, rewrite=rewrite)
        self._known_models: set[str | None] = {classifier.version}

    def __call__(self, posts: Sequence[ScoredPost]) -> list[Result]:
        results: dict[int, Result] = {}
        undecided: dict[int, Deliberation] = {}
        for index, post in enumerate(posts):
            if post.scores and post.model not in self._known_models:
                self._warn_of_other_model(post)
            if result := self._judge.decide_unflagged(post):
                results[index] = result
            else:
                undecided[index] = self._decide_flagged(post)
        results |= self._deliberate(undecided)
        return [results[index] for index in range(len(posts))]

    def _deliberate(self, undecided: dict[int, Deliberation]) -> dict[int, Result]:
        """In rounds: each post names one text, and all of those are scored in one batch."""
        results = {}
        scores: Sequence[Any] = [None] * len(undecided)
        while undecided:
            texts = []
            for (index, deliberation), answer in zip(list(undecided.items()), scores, strict=True):
                try:
                    texts.append(deliberation.send(answer))
                except StopIteration as decided:
                    results[index] = decided.value
                    del undecided[index]
            scores = self._classifier.score(texts) if texts else []
        return results

    def _decide_flagged(self, post: ScoredPost) -> Deliberation:
        ours = self._classifier
        if post.model != ours.version:
            if not self._has_our_models_name(post):
                reason = f"flagged by {post.model}, but {ours.version} would check the rewrite"
                return self._judge.withhold(post, reason)
            # A rolling upgrade: this version takes the post over, and the result names it.
            scores = yield post.text or ""
            rescored = {"scores": scores, "thresholds": ours.thresholds, "model": ours.version}
            post = post.model_copy(update=rescored)
            if result := self._judge.decide_unflagged(post):
                return result
        return (yield from self._judge.decide_flagged(post))

    def _has_our_models_name(self, post: ScoredPost) -> bool:
        theirs, ours = post.model or "", self._classifier.version
        return theirs.rpartition("@")[0] == ours.rpartition("@")[0]

    def _warn_of_other_model(self, post: ScoredPost) -> None:
        self._known_models.add(post.model)
        if self._has_our_models_name(post):
            outcome = "scored again"
        else:
            outcome = "withheld; give classify and neutralize the same --model"
        logger.warning(
            "posts were scored by %r, but this stage has %r: the flagged ones are %s",
            post.model,
            self._classifier.version,
            outcome,
        )
