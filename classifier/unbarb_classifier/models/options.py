"""The options of the models that score."""

from typing import Literal

from unbarb_shared.options import Options, Pairs, option, switch


class ModelOptions(Options):
    """Which model scores."""

    panel = "Model"

    model: str = option("default", "NAME", "default, quick, hf:NAME, a folder, or module:Class.")
    model_options: Pairs = option({}, "KEY=VALUE", "Such as gate=false.", "--model-option")


class TextOptions(Options):
    """How a classical model reads text. They are chosen in training, and kept in its folder."""

    panel = "naive-bayes, logreg, svm, tree, forest, boosting"

    features: Literal["tfidf", "counts"] = option("tfidf", "NAME", "tfidf (the default) or counts.")
    keep_case: bool = switch("Read the text as written, not normalized.")
    drop_stop_words: bool = switch("Leave out the commonest English words.")
    expand_contractions: bool = switch('Read "you\'re" as "you are".')
    stem: bool = switch("Cut English words to their stems.")
    lemmas: str | None = option(None, "PIPELINE", "Lemmatize with this spaCy pipeline.")
