"""Find a rewrite that may be shown: the lightest that the rules, the critic and the model pass."""

from typing import NamedTuple

from unbarb_neutralizer import screening
from unbarb_neutralizer.case import Case
from unbarb_neutralizer.excuses import aims_allowed_word
from unbarb_neutralizer.languages import is_english
from unbarb_neutralizer.languages.en.critic import risks
from unbarb_neutralizer.margins import (
    MOST_ABUSIVE,
    MOST_ABUSIVE_IF_FRIENDLY,
    MOST_BROKEN,
    POSSIBLE,
    TRACE,
)
from unbarb_neutralizer.matching.syntax import MASK
from unbarb_neutralizer.point import civil_point
from unbarb_neutralizer.rewriters import Rewrite, required_edits, rewrites
from unbarb_neutralizer.rewriters.fallback import with_masks
from unbarb_neutralizer.scoring import Asking
from unbarb_shared.labels import ScoreMap, reached
from unbarb_shared.records import Edit, apply_edits
from unbarb_shared.text import normalize, sentences

_MOST_SENTENCES = 60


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
    if _only_swears(case):
        may_insult = case.hints_at("insult", case.scores)
        for rewrite in with_masks(reading, policy, unlisted_too=not may_insult):
            if _is_harmless(case, rewrite) and (approved := (yield from _vet(case, rewrite))):
                return approved
    point = yield from civil_point(case)
    return (yield from _vet(case, point)) if point and _rest_reads_rightly(case, point) else None


def _reads_rightly(case: Case, rewrite: Rewrite) -> bool:
    """The critic knows English substitutions. It does not overrule an operator's own wording."""
    edits = list(filter(_is_built_in, rewrite.edits))
    if not edits or case.policy.mode != "substitute" or not is_english(case.post):
        return True
    if not case.is_surely_hostile and all(edit.rule == screening.INTENSIFIER for edit in edits):
        return True
    abusive, broken = risks(case.reading.text, rewrite.edits)
    return broken < MOST_BROKEN and abusive < _most_abusive(case)


def _rest_reads_rightly(case: Case, point: Rewrite) -> bool:
    edits = [edit for edit in point.edits if "cut" not in edit.rule.split("+")]
    is_reworded = any(e.rule != screening.INTENSIFIER and _is_built_in(e) for e in edits)
    return not is_reworded or risks(case.reading.text, edits).broken < MOST_BROKEN


def _is_built_in(edit: Edit) -> bool:
    return not edit.rule.startswith(("policy.", "repair."))


def _is_harmless(case: Case, masked: Rewrite) -> bool:
    most = _most_abusive(case)
    return most >= 1 or risks(case.reading.text, masked.edits).abusive < most


def _most_abusive(case: Case) -> float:
    """The critic learnt mostly from attacks, so it counts for less where there may be none."""
    is_cited = "cited" in case.found or any(c.rule.choices == (MASK,) for c in case.changes)
    if not case.is_hostile and (is_cited or not case.hints_at("insult", case.scores)):
        return 1
    is_friendly = not case.is_hostile or case.is_impersonal or screening.is_warm(case.reading)
    return MOST_ABUSIVE_IF_FRIENDLY if is_friendly else MOST_ABUSIVE


def _vet(case: Case, rewrite: Rewrite | None) -> Asking[Approved | None]:
    if not rewrite or (case.is_hostile and not case.is_impersonal and _puts_down(case, rewrite)):
        return None
    edits = case.prose.restore(rewrite.edits)
    output = apply_edits(case.text, edits)
    if case.watchlist.hits(output):
        return None
    [scores] = yield from case.score(f"{rewrite.to_check} {case.prose.addresses}")
    if case.flags(scores) or (
        case.is_hostile and not (yield from _is_civil(case, rewrite, scores))
    ):
        return None
    return Approved(edits, output, scores)


def _puts_down(case: Case, rewrite: Rewrite) -> bool:
    """Whether a name such as "snowflake" is left, which the model may miss once it stands alone."""
    return not case.reading.rulebook.put_downs.isdisjoint(normalize(rewrite.to_check).split())


def _is_civil(case: Case, rewrite: Rewrite, scores: ScoreMap) -> Asking[bool]:
    """A long civil passage can drown a short cruel one, so each sentence is also judged alone."""
    if not case.is_civil(scores):
        return False
    text = rewrite.to_check
    alone = [text[start:end] for start, end in sentences(text)[:_MOST_SENTENCES]]
    if case.is_attack and aims_allowed_word(case.reading):
        alone.append(rewrite.output)
    return not any(case.attacks_in(each, POSSIBLE) for each in (yield from case.score(*alone)))


def _may_be_sexual(case: Case) -> bool:
    """Whether the rules fear that some words are sexual, and the model does not clear them."""
    is_feared = any(change.rule.choices == ("!explicit",) for change in case.changes)
    is_unknown = case.scores.get("sexual") is None
    return is_feared and (is_unknown or case.hints_at("sexual", case.scores))


def _only_swears(case: Case) -> bool:
    """A mask hides a word and not its meaning, so it will do only where that is harmless."""
    if not case.can_tell_attacks or case.is_demeaning:
        return False
    if "obscene" not in reached(case.scores, case.thresholds, POSSIBLE):
        return False
    changes = [c for c in case.changes if c.rule.choices != (MASK,) and not screening.is_own(c)]
    if any(map(screening.is_graver_than_swearing, changes)):
        return False
    if any(screening.is_at_you(case.reading, change) for change in changes) and case.is_hostile:
        return False
    if case.is_attack:
        return bool(changes) and case.is_impersonal
    names = [change for change in changes if screening.is_a_name(case.reading, change)]
    if any(map(screening.is_sexist, names)) and case.attacks_in(case.scores, TRACE):
        return False
    may_insult = names and case.hints_at("insult", case.scores)
    return not may_insult or screening.names_nobody(case.reading)
