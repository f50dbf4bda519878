"""The default model's thresholds and its cascades' constants, chosen on the held-out rows."""

from unbarb_classifier.language import LANGUAGES
from unbarb_classifier.models.cascade_manifest import Band, CascadeManifest, LongTexts, SecondLook
from unbarb_classifier.models.folder import Manifest
from unbarb_classifier.training.cascade.encoding import WINDOW
from unbarb_shared.labels import LABELS

THRESHOLDS = dict.fromkeys(LABELS, 0.5) | {
    "toxic": 0.45,
    "insult": 0.45,
    "threat": 0.35,
    "self_harm": 0.4,
}
_GATE_OPENS = dict.fromkeys(LABELS, -3.5) | dict.fromkeys(
    ("threat", "identity_hate", "self_harm"), -4.2
)
"""Sooner for the labels whose words are mildest."""
_GATE_KEEPS = {
    "toxic": 0.3,
    "severe_toxic": 0.4,
    "obscene": 0.4,
    "insult": 0.3,
    "identity_hate": 0.1,
    "threat": 0.1,
}
"""Most for the labels that words alone reveal."""
_SECOND_LOOK = SecondLook(between=(-5.5, 0), calm_below=-4, discount=0.3)
"""For English only: elsewhere a capital letter is a poor sign that a sentence starts."""

Span = tuple[float, float]


def default_manifest(version: str) -> Manifest:
    """For the folder that holds both cascades."""
    return Manifest(
        format=2,
        runtime="by_language",
        name="unbarb",
        version=version,
        labels=list(LABELS),
        thresholds=THRESHOLDS,
        english_only=False,
        languages=list(LANGUAGES),
    )


def cascade_manifest(name: str, version: str) -> CascadeManifest:
    """Uncalibrated."""
    is_english = name == "english"
    return CascadeManifest(
        **default_manifest(version).model_dump()
        | {"runtime": "cascade", "name": f"unbarb-{name}", "english_only": is_english},
        normalizer="english" if is_english else "any",
        window=WINDOW,
        gate_opens=list(_GATE_OPENS.values()),
        gate_ramp=0.5,
        gate_keeps=_GATE_KEEPS,
        early_exits=_english_exits() if is_english else [_band((-3, 2)), _band((-2, 1.5))],
        calm_below=-5.5,
        second_look=_SECOND_LOOK if is_english else None,
        long_texts=LongTexts(plainly_toxic=1.4, passage_discount=1.1, long_window_gate_margin=0.0),
        scale=_each(1.0),
        bias=_each(0.0),
    )


def exits_for_distilling() -> list[Band]:
    """The gate needs exact logits only where a text is neither plainly harmless nor plain abuse."""
    return [_band((-3.5, 0.5)), _band((-2.5, 0.3))]


def _english_exits() -> list[Band]:
    """The deep layers tell threats and hate from their look-alikes, and add little on rudeness."""
    return [_band((-3, 2.5), rudeness=(-2, 0.7)), _band((-2.2, 2), rudeness=(-0.7, 0.3))]


def _band(unsure: Span, rudeness: Span | None = None) -> Band:
    """Doubt about how coarse a rude text is decides nothing, so it is no reason to read on."""
    spans = dict.fromkeys(LABELS, unsure) | dict.fromkeys(("toxic", "insult"), rudeness or unsure)
    spans |= dict.fromkeys(("severe_toxic", "obscene"), (0, 0))
    return Band(low=[low for low, _ in spans.values()], high=[high for _, high in spans.values()])


def _each(value: float) -> list[float]:
    return [value] * len(LABELS)
