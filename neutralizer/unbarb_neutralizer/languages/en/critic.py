"""Judge a rewrite as a reader would: is it still abusive, and did the edits break it?

Logistic regressions over the edits, their seams and the words that remain, and one that also
weighs the classifier's scores. `recipes/lexicon/train_critic.py` learns them from rated rewrites,
and `train_build_up.py` another, for what is left beside a cut.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from unbarb_neutralizer.languages.en.fluency import REACH, load_seams
from unbarb_neutralizer.languages.en.grammar import YOU
from unbarb_neutralizer.languages.en.lexicon import (
    blame,
    build_up_weights,
    critic_weights,
    parts_of_speech,
)
from unbarb_shared.labels import ScoreMap
from unbarb_shared.records import Edit, apply_edits
from unbarb_shared.text import normalize
from unbarb_shared.text.vocabulary import charged, is_common

SCORED = ("toxic", "insult", "obscene")

_EDGE = ["<edge>"] * REACH
_CONTEXT = 120
"""So many characters hold the words beside an edit."""
_SUREST = 0.001
_TELLING = (-3.0, 1.0)
"""Beyond these logits from a threshold, a post's score says no more about its rewrite."""


class Critique:
    """The chances that the rewrite which these edits make of `text` has each fault."""

    def __init__(self, text: str, edits: Sequence[Edit]) -> None:
        broken, abusive, self._beside_scores = _log_odds(features(text, edits))
        self.broken, self.abusive = _chance(broken), _chance(abusive)

    def abusive_given(
        self, before: ScoreMap, after: ScoreMap, thresholds: Mapping[str, float]
    ) -> float:
        """Surer than `abusive`, from the post's and the rewrite's scores on `SCORED` labels."""
        return _chance(self._beside_scores + _log_odds(of_scores(before, after, thresholds))[2])


def _log_odds(values: dict[str, float]) -> list[float]:
    weights = critic_weights()
    known = list(filter(weights.__contains__, values))
    sums = np.dot([values[name] for name in known], [weights[name] for name in known])
    return list(sums.tolist())


def of_scores(
    before: ScoreMap, after: ScoreMap, thresholds: Mapping[str, float]
) -> dict[str, float]:
    """How far the scores lie from their thresholds, so that they follow the model and policy."""
    values = {}
    for label in SCORED:
        threshold = _logit(thresholds[label])
        was = _logit(before.get(label) or 0) - threshold
        values[f"was:{label}"] = min(max(was, _TELLING[0]), _TELLING[1])
        values[f"is:{label}"] = _logit(after.get(label) or 0) - threshold
    return values


def _logit(score: float) -> float:
    score = min(max(score, _SUREST), 1 - _SUREST)
    return math.log(score / (1 - score))


def build_up(text: str) -> float:
    """The chance that a mild sentence leads up to cruelty, as in "No wonder he left."."""
    weights, values = build_up_weights(), wording(text) | {"always": 1.0}
    return _chance(sum(value * weights.get(name, 0) for name, value in values.items()))


def _chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def features(text: str, edits: Sequence[Edit]) -> dict[str, float]:
    """What the critic sees of a rewrite."""
    output, of_edits, shift = apply_edits(text, edits), list[str](), 0
    for edit in edits:
        start = edit.start + shift
        shift += len(edit.replacement) - (edit.end - edit.start)
        if edit.rule != "repair.article":
            before, after = _around(output, start, edit.end + shift)
            of_edits += _of_edit(edit, normalize(text[edit.start : edit.end]), before, after)
    said = _words(output)
    return dict.fromkeys(_of_whole(said, len(edits)), 1.0) | _scaled(of_edits) | _of_words(said)


def wording(text: str) -> dict[str, float]:
    """The features of a text's words."""
    return _of_words(_words(text))


def _words(text: str) -> list[str]:
    return [word for word in normalize(text).split() if word[0].isalnum()]


def _around(text: str, start: int, end: int) -> tuple[list[str], list[str]]:
    """The words and marks on each side of `text[start:end]`."""
    if 0 < end < len(text) and text[end - 1].isupper() and text[end].isalpha():
        end -= 1  # the edit gave the next word its capital
    before = " ".join(text[max(start - _CONTEXT, 0) : start].split()[-REACH:])
    after = " ".join(text[end : end + _CONTEXT].split()[:REACH])
    return (_EDGE + normalize(before).split())[-REACH:], (normalize(after).split() + _EDGE)[:REACH]


def _of_words(words: list[str]) -> dict[str, float]:
    return _scaled([f"word:{w}" for w in words] + [f"pair:{a}_{b}" for a, b in pairwise(words)])


def _scaled(group: list[str]) -> dict[str, float]:
    """A long post counts for no more than a short one."""
    return dict.fromkeys(group, 3 / math.sqrt(max(len(set(group)), 9)))


def _of_edit(edit: Edit, removed: str, before: list[str], after: list[str]) -> Iterator[str]:
    new = normalize(edit.replacement).replace(" ", "_")
    if len(new) == 1 and removed.endswith(new):
        new, removed = "", removed[:-2]  # only a capital for the next word
    [fit] = load_seams().fit(before, [new.replace("_", " ")], after)
    yield from (f"fit:{round(fit)}", f"fit:{new == ''}:{round(fit / 2)}", f"new:{new}")
    yield from (f"fit_under:{bound}" for bound in (-2, -1, 0, 1) if fit < bound)
    yield from (f"old:{word}" for word in removed.split())
    yield f"swap:{removed.rpartition(' ')[2]}>{new}"
    left, right = _kind(before[-1]), _kind(after[0])
    yield from (f"before:{before[-1]}>{new}", f"after:{new}>{after[0]}", f"between:{left}_{right}")
    for what in (*edit.rule.split("+"), f"new:{new}"):
        yield from (f"rule:{what}", f"left:{left}:{what}", f"right:{right}:{what}")
    if not YOU.isdisjoint(before):
        yield from ("after_you", f"after_you:{right}:{new}")


def _of_whole(words: list[str], edits: int) -> Iterator[str]:
    yield from ("always", f"edits:{min(edits, 4)}", f"words:{min(len(words).bit_length(), 5)}")
    blames = sorted(filter(None, map(blame().get, words)))
    is_to_you = not YOU.isdisjoint(words)
    yield f"you:{is_to_you}"
    for bound in (0.1, 0.2, 0.3, 0.45, 0.6):
        if blames and blames[-1] >= bound:
            yield from (f"blame:{bound}", f"blame:{bound}:{is_to_you}")
    yield f"blamed:{min(sum(share >= 0.15 for share in blames), 3)}"
    yield f"charged:{min(sum(map(charged().__contains__, words)), 2)}"
    yield f"rare:{min(len(words) - sum(map(is_common, words)), 3)}"


def _kind(word: str) -> str:
    if word in _kinds():
        return _kinds()[word]
    return word if is_common(word) or not word.isalpha() else "<rare>"


@cache
def _kinds() -> dict[str, str]:
    return {word: f"<{kind}>" for kind, words in parts_of_speech().items() for word in words}
