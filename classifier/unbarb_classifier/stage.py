"""The classify stage."""

from collections.abc import Sequence

from unbarb_classifier.language import is_clearly_not_english
from unbarb_classifier.models.model import Model
from unbarb_shared.records import Post, ScoredPost


class Classify:
    """Scores every post that has a text, whatever its language seems to be."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __call__(self, posts: Sequence[Post]) -> list[ScoredPost]:
        model = self._model
        texts = [None if post.why_unscored() else post.text for post in posts]
        scores = iter(model.score([text for text in texts if text]))
        return [
            ScoredPost(
                **post.carried(),
                scores=next(scores),
                thresholds=model.thresholds,
                model=model.version,
                foreign=model.english_only and is_clearly_not_english(text),
            )
            if text
            else ScoredPost(**post.carried(), error=post.error)
            for post, text in zip(posts, texts, strict=True)
        ]
