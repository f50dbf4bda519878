"""What each cascade is trained from: its encoder, its rounds, and the rows that a round draws."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import pandas as pd
from tokenizers import Tokenizer

from recipes.default_model.pruning import Size
from recipes.default_model.vocabularies import english_start, multilingual_start
from unbarb_classifier.models.cascade_manifest import Normalizer
from unbarb_classifier.training.cascade.network import Reader


class Round(NamedTuple):
    """One pass, with its own warm-up and decay. `public` and `own` scale the shares drawn."""

    rate: float
    public: float
    own: float
    stressed: Mapping[str, float] = {}
    """Public sets with a scale of their own."""

    def scale(self, name: str) -> float:
        """For the set of that name."""
        is_own = name in ("written", "labelled", "rewrites")
        return self.own if is_own else self.stressed.get(name, self.public)


class Pruning(NamedTuple):
    """After this round every layer is cut to `size`. Later rounds imitate the uncut reader."""

    after_round: int
    size: Size


class Plan(NamedTuple):
    """`shares` are of a set's hard rows, and of its plainly harmless ones, in one round."""

    encoder: str
    start: Callable[[str, pd.DataFrame], tuple[Tokenizer, Reader]]
    normalizer: Normalizer
    rounds: list[Round]
    english_shares: dict[str, tuple[float, float]]
    other_shares: dict[str, tuple[float, float]]
    gate_width: int
    pruning: Pruning

    @property
    def is_multilingual(self) -> bool:
        return bool(self.other_shares)

    def last_round(self, *, prune: bool) -> int:
        """The bundled readers are whole, so they lack the rounds that follow the pruning."""
        return len(self.rounds) - 1 if prune else self.pruning.after_round

    def is_routed_here(self, corpus: pd.DataFrame) -> pd.Series:
        """Which rows this cascade will get. The multilingual one also trains on English."""
        return (corpus.language != "en") == self.is_multilingual

    def rows_of(self, corpus: pd.DataFrame) -> pd.DataFrame:
        """The rows in the languages that this cascade reads."""
        return corpus if self.is_multilingual else corpus[corpus.language == "en"]


ENGLISH = Plan(
    encoder="intfloat/e5-small-v2",
    start=english_start,
    normalizer="english",
    rounds=[
        Round(1.3e-4, 1, 1),
        Round(1.2e-4, 0.6, 1),
        Round(6e-5, 0.36, 0.5),
        Round(1.4e-4, 1.3, 0.6, {"jigsaw": 1.8, "edos": 2.2, "implicit_hate": 2.5, "olid": 1.7}),
        Round(1.1e-4, 0.9, 1.1, {"jigsaw": 1.5, "edos": 1.8, "implicit_hate": 1.8, "olid": 1.4}),
        Round(6e-5, 0.4, 0.5, {"jigsaw": 0.9, "edos": 1, "implicit_hate": 0.7, "olid": 0.8}),
        Round(3e-4, 1.1, 1, {"jigsaw": 1.4, "dynahate": 2, "cad": 2, "edos": 1.6, "olid": 1.7}),
        Round(2e-4, 0.7, 1, {"jigsaw": 1.4, "dynahate": 2, "cad": 2, "edos": 1.2, "olid": 1.2}),
    ],
    english_shares={
        "written": (1, 1),
        "labelled": (1, 0.7),
        "rewrites": (1, 1),
        "jigsaw": (0.55, 0.17),
        "jigsaw_partial": (0.3, 0.02),
        "dynahate": (0.5, 0.5),
        "olid": (0.6, 0.5),
        "edos": (0.45, 0.3),
        "implicit_hate": (0.4, 0.4),
        "cad": (0.25, 0.25),
        "toxichat": (0.3, 0.3),
        "sbic": (0.4, 0.4),
        "hatemoji": (0.4, 0.4),
        "measuring_hate_speech": (0.15, 0.15),
        "hatexplain": (0.12, 0.12),
        "davidson": (0.07, 0.15),
        "toxic_spans": (0.2, 0.2),
        "paradetox": (0.1, 0.1),
        "plain_tweets": (0.1, 0.05),
        "plain_reddit": (0.15, 0.12),
    },
    other_shares={},
    gate_width=96,
    pruning=Pruning(after_round=5, size=Size(heads=8, units=512)),
)

MULTILINGUAL = Plan(
    encoder="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    start=multilingual_start,
    normalizer="any",
    rounds=[
        Round(1e-4, 1, 1),
        Round(1e-4, 0.65, 1.1),
        Round(1.2e-4, 1, 0.5, {"jigsaw": 2.5, "parallel": 0.3}),
        Round(2.2e-4, 0.9, 0.55, {"jigsaw": 1.2, "jigsaw_val": 1.4, "parallel": 0.25}),
        Round(1.4e-4, 1, 0.75, {"jigsaw": 1.2, "jigsaw_val": 1.6, "parallel": 0.2}),
    ],
    english_shares={
        "written": (0.7, 0.6),
        "labelled": (0.3, 0.15),
        "jigsaw": (0.2, 0.04),
        "dynahate": (0.3, 0.3),
        "olid": (0.1, 0.1),
        "edos": (0.08, 0.05),
        "implicit_hate": (0.08, 0.08),
        "plain_reddit": (0.02, 0.03),
    },
    other_shares={
        "written": (1.5, 1.5),
        "labelled": (1, 0.8),
        "parallel": (0.5, 0.1),
        "jigsaw_val": (1, 0.5),
        "textdetox": (0.5, 0.5),
        "gahd": (0.5, 0.5),
        "iwg": (0.5, 0.5),
        "germeval18": (0.5, 0.5),
        "mlma": (0.25, 0.4),
        "mpold": (0.8, 0.3),
        "inspection": (1, 1),
        "beep": (0.4, 0.4),
        "curse": (0.6, 0.4),
        "poleval": (1, 0.2),
        "redditbr": (1, 0.4),
        "toldbr": (0.4, 0.15),
        "tupy": (0.6, 0.2),
        "offenseval": (0.4, 0.12),
        "ruhsold": (0.5, 0.5),
        "cold": (0.12, 0.12),
    },
    gate_width=48,
    pruning=Pruning(after_round=2, size=Size(heads=10, units=768)),
)

PLANS = {"english": ENGLISH, "multilingual": MULTILINGUAL}
