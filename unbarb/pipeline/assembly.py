"""The one place where the classifier and the neutralizer are joined."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from unbarb.pipeline.options import PipelineOptions
from unbarb.pipeline.provenance import Provenance
from unbarb_classifier.models.model import load_model
from unbarb_classifier.stage import Classify
from unbarb_neutralizer.stage import Neutralize
from unbarb_shared.plugins import Classifier
from unbarb_shared.policy import Policy
from unbarb_shared.records import Post, Result
from unbarb_shared.worker.failures import run_stage


class Pipeline:
    """A worker runs `classify`, `neutralize` or `both_stages`. Other callers use `moderate`.

    Without `rewrite`, a flagged post is withheld with no attempt to rewrite it.
    """

    def __init__(
        self,
        model: str | Classifier,
        policy: Policy,
        model_options: Mapping[str, Any] | None = None,
        *,
        rewrite: bool = True,
    ) -> None:
        self.model = load_model(model, model_options)
        self.policy = policy
        self.thresholds = self.model.thresholds_under(policy.thresholds)
        """The thresholds in force: the policy's, or else the model's."""
        self.provenance = Provenance(
            model=self.model.version,
            thresholds=self.thresholds,
            policy=policy.model_dump(mode="json", exclude_defaults=True),
        )
        self.classify = Classify(self.model)
        self.neutralize = Neutralize(self.model, policy, rewrite=rewrite)

    @classmethod
    def from_options(cls, options: PipelineOptions, *, rewrite: bool = True) -> Self:
        """The pipeline that a command's options describe."""
        return cls(options.model, options.load_policy(), options.model_options, rewrite=rewrite)

    def both_stages(self, posts: Sequence[Post]) -> list[Result]:
        """The two stages as one. Like them, it raises if any post fails."""
        return self.neutralize(self.classify(posts))

    def moderate(self, posts: Sequence[Post]) -> list[Result]:
        """A post that fails gives an `error` result, as in a worker. A broken model raises."""
        return list(run_stage(self.both_stages, posts).records)
