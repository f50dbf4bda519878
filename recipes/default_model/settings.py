"""The default model's thresholds and its cascades' constants, chosen on the held-out rows."""

from unbarb_classifier.language import LANGUAGES
from unbarb_classifier.models.cascade_manifest import Band, CascadeManifest, LongTexts
from unbarb_classifier.models.folder import Manifest
from unbarb_classifier.training.cascade.encoding import WINDOW
from unbarb_shared.labels import LABELS

THRESHOLDS = dict.fromkeys(LABELS, 0.5) | {
    "toxic": 0.45,
    "insult": 0.45,
    "threat": 0.35,
    "self_harm": 0.45,
}
_GATE_OPENS = dict.fromkeys(LABELS, -3.5) | {"threat": -4.2, "self_harm": -4.2}
"""Sooner for the labels whose words are mildest."""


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
        gate_keeps=0.2,
        early_exits=[_band(-2.5, 1.0), _band(-1.5, 1.0)],
        calm_below=-4.5,
        long_texts=LongTexts(plainly_toxic=1.4, passage_discount=1.1, long_window_gate_margin=0.0),
        scale=_each(1.0),
        bias=_each(0.0),
    )


def exits_for_distilling() -> list[Band]:
    """The gate needs exact logits only where a text is neither plainly harmless nor plain abuse."""
    return [_band(-3.5, 0.5), _band(-2.5, 0.3)]


def _band(low: float, high: float) -> Band:
    """Doubt about how rude a text is decides nothing, so it is no reason to read on."""
    lows = [high if label in ("severe_toxic", "obscene") else low for label in LABELS]
    return Band(low=lows, high=_each(high))


def _each(value: float) -> list[float]:
    return [value] * len(LABELS)
