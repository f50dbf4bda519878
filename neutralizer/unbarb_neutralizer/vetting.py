"""Find a rewrite that may be shown: the lightest that the rules, the check and the model accept."""

from statistics import mean
from typing import NamedTuple

from unbarb_neutralizer import screening
from unbarb_neutralizer.case import Case
from unbarb_neutralizer.excuses import aims_allowed_word
from unbarb_neutralizer.languages import is_english
from unbarb_neutralizer.languages.en.critic import build_up, risks
from unbarb_neutralizer.languages.en.grammar import YOU
from unbarb_neutralizer.matching.rulebook import ALLOWED
from unbarb_neutralizer.matching.syntax import MASK
from unbarb_neutralizer.rewriters import Rewrite, required_edits, rewrites
from unbarb_neutralizer.rewriters.cut import Part, cut, parts
from unbarb_neutralizer.rewriters.replace import with_masks
from unbarb_neutralizer.scoring import Asking, score
from unbarb_shared.labels import SELF_HARM, ScoreMap, reached
from unbarb_shared.records import Edit, apply_edits
from unbarb_shared.text import normalize, sentences

_CIVIL = 0.7
"""What remains of an attack must score under this share of each attack's threshold."""
# A point that is kept beside a cut must score under these shares of every threshold.
_MOST_FOR_POINT = 0.6
_MOST_FOR_PERSONAL_POINT = 0.3
_FAINT = 0.2
_MOST_PARTS = 60
# The highest risks that the critic may see in a rewrite that is shown.
_MOST_ABUSIVE = 0.3
_MOST_ABUSIVE_IF_CIVIL = 0.5
_MOST_BROKEN = 0.5
_MOST_BUILD_UP = 0.5
_MOST_BUILD_UP_IN_ONE_SENTENCE = 0.75


class Approved(NamedTuple):
    """A rewrite of the post's own text, markup and all."""

    edits: list[Edit]
    output: str
    scores: ScoreMap


def best_rewrite(case: Case) -> Asking[Approved | None]:
    """Replace words; failing that, mask swearing that attacks nobody, or cut the abuse out."""
    reading, policy = case.reading, case.policy
    if not case.labels and not case.is_demeaning:
        return (yield from _vet(case, required_edits(reading, policy)))
    has_no_substitute = policy.mode == "substitute" and screening.verdicts(reading)
    if not has_no_substitute and not reading.is_beyond_rules(case.labels):
        for rewrite in rewrites(reading, policy):
            if _reads_rightly(case, rewrite) and (approved := (yield from _vet(case, rewrite))):
                return approved
    if not is_english(case.post):
        return None  # its own rules mask what they safely can, and a cut needs English grammar
    is_refused = any(map(screening.is_verdict, case.own_changes))
    if policy.mode == "mask" or is_refused or _may_be_sexual(case):
        return None
    if _may_mask(case) and (approved := (yield from _vet(case, with_masks(reading, policy)))):
        return approved
    abusive = yield from _abusive_parts(case)
    point = cut(reading, abusive, policy) if abusive else None
    if point and (yield from _is_a_civil_point(case, point.to_check)):
        return (yield from _vet(case, point))
    return None


def _reads_rightly(case: Case, rewrite: Rewrite) -> bool:
    """The critic knows English substitutions. It does not overrule an operator's own wording."""
    edits = [edit for edit in rewrite.edits if not edit.rule.startswith(("policy.", "repair."))]
    if not edits or case.policy.mode != "substitute" or not is_english(case.post):
        return True
    abusive, broken = risks(case.reading.text, rewrite.edits)
    most_abusive = _MOST_ABUSIVE if case.is_hostile else _MOST_ABUSIVE_IF_CIVIL
    if not case.is_hostile and any(c.rule.name == ALLOWED for c in case.reading.strong_changes):
        abusive = 0  # the critic would hold the allowed words against it
    return abusive < most_abusive and broken < _MOST_BROKEN


def _vet(case: Case, rewrite: Rewrite | None) -> Asking[Approved | None]:
    if not rewrite:
        return None
    edits = case.prose.restore(rewrite.edits)
    output = apply_edits(case.text, edits)
    if case.watchlist.hits(output):
        return None
    text = rewrite.to_check
    # A long civil passage can drown a short cruel one, so each sentence is also judged alone.
    alone = [text[start:end] for start, end in sentences(text)] if case.is_hostile else []
    if case.is_attack and aims_allowed_word(case.reading):
        alone.append(rewrite.output)
    whole = f"{text} {case.prose.addresses}".rstrip()
    scores, *others = yield from score(whole, *(part.strip() for part in alone[:_MOST_PARTS]))
    remains = case.is_attack and any(case.attacks_in(s, _CIVIL) for s in (scores, *others))
    return None if remains or case.flags(scores) else Approved(edits, output, scores)


def _may_be_sexual(case: Case) -> bool:
    """Of the words that the rules fear are sexual, the model can clear only plain swear words."""
    feared = [change for change in case.changes if change.rule.choices == ("!explicit",)]
    is_cleared = case.scores.get("sexual") is not None and all(
        screening.is_plain_swearing(case.reading, change) for change in feared
    )
    return bool(feared) and (not is_cleared or "sexual" in case.attacks_in(case.scores, _FAINT))


def _may_mask(case: Case) -> bool:
    """A mask hides a word and not its meaning, so it will do only where that is harmless."""
    if not case.can_tell_attacks or case.is_attack or case.is_demeaning:
        return False
    return all(
        screening.is_plain_swearing(case.reading, change) or screening.is_own(change)
        for change in case.changes
        if change.rule.choices != (MASK,)
    )


def _is_a_civil_point(case: Case, rest: str) -> Asking[bool]:
    """The rest of a cruel post is often its build-up, which is about the person too."""
    said = [rest[start:end].strip() for start, end in sentences(rest)]
    chances = [build_up(sentence) for sentence in said]
    if mean(chances) >= _MOST_BUILD_UP or max(chances) >= _MOST_BUILD_UP_IN_ONE_SENTENCE:
        return False
    for sentence, scores in zip(said, (yield from score(*said)), strict=True):
        is_personal = not YOU.isdisjoint(normalize(sentence).split())
        share = _MOST_FOR_PERSONAL_POINT if is_personal else _MOST_FOR_POINT
        if set(reached(scores, case.thresholds, share)) - {SELF_HARM}:
            return False
    return True


def _abusive_parts(case: Case) -> Asking[list[Part]]:
    """The clauses to cut, or whole sentences. None unless they attack someone, and no worse."""
    reading = case.reading
    candidates = parts(reading)
    if not 1 < len(candidates) <= _MOST_PARTS:
        return []
    scores = yield from score(*(part.text for part in candidates))
    abusive, is_aimed = [], False
    for part, its_scores in zip(candidates, scores, strict=True):
        if set(reached(its_scores, case.thresholds, _MOST_FOR_POINT)) & set(case.policy.withhold):
            return []
        changes = [change for change in case.changes if part.first <= change.first < part.last]
        is_beyond_edits = not changes and case.flags(its_scores)
        has_verdict = any(map(screening.is_verdict, changes))
        if is_beyond_edits or case.attacks_in(its_scores, _CIVIL) or has_verdict:
            abusive.append(part)
            is_aimed |= not case.can_tell_attacks or bool(case.attacks_in(its_scores, _CIVIL))
    return abusive if is_aimed else []
