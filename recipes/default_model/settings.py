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
        early_exits=[Band(low=_each(low), high=_each(1.0)) for low in (-2.5, -1.5)],
        calm_below=-3.5,
        long_texts=LongTexts(plainly_toxic=1.4, passage_discount=1.1),
        scale=_each(1.0),
        bias=_each(0.0),
    )


def exits_for_distilling() -> list[Band]:
    """The gate needs exact logits only where a text is neither plainly harmless nor plain abuse."""
    return [Band(low=_each(low), high=_each(0.5)) for low in (-3.8, -3.2)]


def _each(value: float) -> list[float]:
    return [value] * len(LABELS)
