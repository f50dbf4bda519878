"""The classify stage."""

from collections.abc import Sequence

from unbarb_classifier.models.model import Model
from unbarb_shared.labels import Scores
from unbarb_shared.records import Post, ScoredPost


class Classify:
    """Scores every post that has a text, whatever its language seems to be."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __call__(self, posts: Sequence[Post]) -> list[ScoredPost]:
        texts = [None if post.why_unscored() else post.text for post in posts]
        judged = iter(self._model.score_and_identify([text for text in texts if text]))
        return [
            self._scored(post, *next(judged))
            if text
            else ScoredPost(**post.carried(), error=post.error)
            for post, text in zip(posts, texts, strict=True)
        ]

    def _scored(self, post: Post, scores: Scores, language: str) -> ScoredPost:
        model = self._model
        return ScoredPost(
            **post.carried(),
            scores=scores,
            thresholds=model.thresholds,
            model=model.version,
            language=language,
            foreign=not model.judges(language),
        )
