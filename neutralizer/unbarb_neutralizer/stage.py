"""The neutralize stage: decide a batch of posts, and have their rewrites scored together."""

import logging
from collections.abc import Sequence
from itertools import islice
from typing import Any

from unbarb_neutralizer.decision import Judge
from unbarb_neutralizer.scoring import Asking
from unbarb_shared.plugins import Classifier
from unbarb_shared.policy import Policy, community_key
from unbarb_shared.records import Result, ScoredPost

logger = logging.getLogger(__name__)


class Neutralize:
    """A rewrite is shown only if the model that flagged the post finds nothing in it.

    `classifier.version` is NAME@VERSION, as in a scored post's `model`.
    """

    def __init__(self, classifier: Classifier, policy: Policy, *, rewrite: bool = True) -> None:
        self._classifier = classifier
        self._judges = {}
        for community, its_policy in policy.by_community().items():
            its_policy.check_labels(classifier.labels)
            self._judges[community] = Judge(its_policy, rewrite=rewrite)
        self._known_models: set[str | None] = {classifier.version}

    def __call__(self, posts: Sequence[ScoredPost]) -> list[Result]:
        results: dict[int, Result] = {}
        undecided: dict[int, Asking[Result]] = {}
        for index, post in enumerate(posts):
            if post.scores and post.model not in self._known_models:
                self._warn_of_other_model(post)
            judge = self._judges.get(community_key(post.community)) or self._judges[None]
            if result := judge.decide_quickly(post):
                results[index] = result
            else:
                undecided[index] = self._decide(judge, post)
        results |= self._deliberate(undecided)
        return [results[index] for index in range(len(posts))]

    def _deliberate(self, undecided: dict[int, Asking[Result]]) -> dict[int, Result]:
        """In rounds: each post names some texts, and all of those are scored in one batch."""
        results = {}
        answers: dict[int, Any] = dict.fromkeys(undecided)
        while answers:
            asked = {}
            for index, answer in answers.items():
                try:
                    asked[index] = undecided[index].send(answer)
                except StopIteration as decided:
                    results[index] = decided.value
            texts = [text for its_texts in asked.values() for text in its_texts]
            scores = iter(self._classifier.score(texts) if texts else ())
            answers = {index: list(islice(scores, len(asked[index]))) for index in asked}
        return results

    def _decide(self, judge: Judge, post: ScoredPost) -> Asking[Result]:
        ours = self._classifier
        if post.model != ours.version:
            if not self._has_our_models_name(post):
                reason = f"flagged by {post.model}, but {ours.version} would check the rewrite"
                return judge.decide_without_model(post, reason)
            # A rolling upgrade: this version takes the post over, and the result names it.
            [scores] = yield [post.text or ""]
            rescored = {"scores": scores, "thresholds": ours.thresholds, "model": ours.version}
            post = post.model_copy(update=rescored)
            if result := judge.decide_quickly(post):
                return result
        return (yield from judge.decide(post))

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
