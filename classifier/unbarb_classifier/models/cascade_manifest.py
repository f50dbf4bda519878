"""Every constant that shapes a cascade's scores. The defaults are what format 1 left unsaid."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from unbarb_classifier.models.folder import Manifest

Normalizer = Literal["english", "any"]


class Band(BaseModel):
    """The logits, for each label, between which a verdict is unsure and the text is read on."""

    model_config = ConfigDict(defer_build=True)

    low: list[float]
    high: list[float]


class LongTexts(BaseModel):
    """How a text is cut up so that none of it goes unread. Lengths count tokens."""

    model_config = ConfigDict(defer_build=True)

    overlap: int = 16
    """Neighbouring windows share this many tokens."""
    window_discount: float = 0.6
    """The highest of several windows is high by chance, so this times their log is taken off."""
    most_windows_discounted: int = 3
    longer_than: int = 56
    """A longer text is also read passage by passage, or polite words would drown out one insult."""
    passage: int = 16
    """A passage is a sentence, or a part of this length of a longer one."""
    plainly_toxic: float = 2.5
    """Out of context many passages look a little toxic, so one counts only from this logit."""
    shortfall_cost: float = 6.0
    """A passage's logit falls this many times as steeply below `plainly_toxic`."""
    passage_discount: float = 1.7
    """Taken off a passage's logit, so that it flags the text and no more."""
    passage_gate_margin: float = 2.5
    """Since only plainly toxic passages count, the gate opens this much later for them."""
    long_window_gate_margin: float = 1.5
    """The gate saw few long windows in training, so it opens this much sooner for them."""


class SecondLook(BaseModel):
    """A text that would pass is read again, with more of its politeness taken off."""

    model_config = ConfigDict(defer_build=True)

    between: tuple[float, float]
    """Only a text whose highest logit lies in this range gets one."""
    calm_below: float
    discount: float
    """Taken off the logits, since the text is read out of context."""


class CascadeManifest(Manifest):
    """Each list has one number for each label."""

    normalizer: Normalizer = "english"
    window: int
    """The most tokens that are read at once."""
    gate_opens: list[float]
    """From this logit of the gate's, on any label, the reader is asked."""
    gate_ramp: float
    """Over this many logits more, the reader's share grows from none to all, so no score jumps."""
    gate_keeps: dict[str, float] = Field(default_factory=dict)
    """The gate's share of a label that the reader has read. The two err on different texts."""
    early_exits: list[Band] = Field(default_factory=list)
    """One for each part of the reader but its last."""
    calm_below: float | None = None
    """A text is judged without those opening and closing sentences that the gate puts below this
    logit on every label, so that politeness on each side does not excuse what lies between."""
    second_look: SecondLook | None = None
    long_texts: LongTexts = LongTexts.model_construct()
    scale: list[float]
    bias: list[float]
    """With `scale`, the line that calibrates the logits."""

    @property
    def reader_files(self) -> list[str]:
        """The parts of the reader, in the order in which they run."""
        return ["reader.onnx", *(f"reader-{n + 2}.onnx" for n in range(len(self.early_exits)))]
