"""The options of training."""

from pathlib import Path
from typing import Literal

from unbarb_classifier.models.options import TextOptions
from unbarb_shared.options import Options, SeedOptions, Words, option, switch


class ClassicalOptions(TextOptions):
    """For the scikit-learn kinds."""

    chains: bool = switch("logreg, svm: each label sees the earlier ones.")


class NeuralOptions(Options):
    """For the kinds that torch trains."""

    panel = "lstm, gru, transformer, fast"

    encoder: str | None = option(None, "NAME", "A Hugging Face encoder; all-MiniLM-L6-v2.")
    vectors: Path | None = option(None, "FILE", "lstm, gru: GloVe or word2vec vectors instead.")
    epochs: int | None = option(None, "N", "Passes over the data.", gt=0)
    rate: float | None = option(None, "RATE", "The peak learning rate.", gt=0)
    window: int = option(128, "TOKENS", "How much is read at once; 128.", ge=16)
    device: str | None = option(None, "NAME", "cpu, cuda or mps; a GPU when there is one.")


class FastOptions(Options):
    """For training a model further."""

    panel = "fast"

    start: Path | None = option(None, "FOLDER", "A model that fast made; else the default model.")
    unlabelled: Words = option([], "FILE", "Your posts as they come, whose verdicts should stay.")
    save_worse: bool = switch("Save the model even if it is worse than the one it started from.")


class EnsembleOptions(Options):
    """For joining trained models."""

    panel = "ensemble"

    member: Words = option([], "MODEL", "A model's folder, default or hf:NAME; repeatable.")
    combine: Literal["mean", "vote"] = option("mean", "HOW", "mean (the default) or vote.")


class TrainingOptions(ClassicalOptions, NeuralOptions, FastOptions, EnsembleOptions, SeedOptions):
    """For any kind."""

    panel = "Training"

    validation: float | None = option(
        None, "SHARE", "The most posts held out; 0.1, or up to 0.4 of a small set.", gt=0, lt=1
    )
    overwrite: bool = switch("Replace the model in the folder.")
