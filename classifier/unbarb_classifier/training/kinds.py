"""The kinds of model that can be trained. `unbarb --help` imports this, so it stays light."""

from typing import NamedTuple


class Kind(NamedTuple):
    """`trainer` is imported on use, since some need torch. `options` are those that it heeds."""

    trainer: str
    options: str
    extras: str = "train"
    calibrates: bool = False


_TEXT = "features keep_case drop_stop_words expand_contractions stem lemmas"
_NEURAL = "epochs rate device"
KINDS = {
    "naive-bayes": Kind("classical:naive_bayes", _TEXT, calibrates=True),
    "logreg": Kind("classical:logreg", f"{_TEXT} chains", calibrates=True),
    "svm": Kind("classical:svm", f"{_TEXT} chains", calibrates=True),
    "tree": Kind("classical:tree", _TEXT),
    "forest": Kind("classical:forest", _TEXT),
    "boosting": Kind("classical:boosting", _TEXT),
    "lstm": Kind("neural:lstm", f"{_NEURAL} window vectors encoder", "hf"),
    "gru": Kind("neural:gru", f"{_NEURAL} window vectors encoder", "hf"),
    "transformer": Kind("neural:transformer", f"{_NEURAL} window encoder", "hf"),
    "fast": Kind("fast:fast", f"{_NEURAL} start unlabelled save_worse", "hf,train"),
    "ensemble": Kind("ensemble:ensemble", "member combine"),
}
