"""Find a rewrite that may be shown: the lightest that the rules, the critic and the model pass."""

from typing import NamedTuple

from unbarb_neutralizer import screening
from unbarb_neutralizer.case import Case
from unbarb_neutralizer.excuses import aims_allowed_word
from unbarb_neutralizer.languages import is_english
from unbarb_neutralizer.languages.en.critic import SCORED, Critique
from unbarb_neutralizer.margins import (
    MOST_ABUSIVE,
    MOST_ABUSIVE_BY_WORDS,
    MOST_ABUSIVE_IF_CALM,
    MOST_ABUSIVE_IF_CUT,
    MOST_BROKEN,
    MOST_BROKEN_IF_CUT,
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
            if approved := (yield from _vet(case, rewrite)):
                return approved
    if not is_english(case.post):
        return None  # its own rules mask what they safely can, and a cut needs English grammar
    is_refused = any(map(screening.is_verdict, case.own_changes))
    if policy.mode == "mask" or is_refused or _may_be_sexual(case):
        return None
    if _only_swears(case):
        may_insult = case.hints_at("insult", case.scores)
        for rewrite in with_masks(reading, policy, unlisted_too=not may_insult):
            if approved := (yield from _vet(case, rewrite)):
                return approved
    return (yield from _vet(case, (yield from civil_point(case))))


def _vet(case: Case, rewrite: Rewrite | None) -> Asking[Approved | None]:
    if not rewrite or (case.is_hostile and not case.is_impersonal and _puts_down(case, rewrite)):
        return None
    critique = _critique(case, rewrite)
    if critique and _is_broken(critique, rewrite):
        return None
    edits = case.prose.restore(rewrite.edits)
    output = apply_edits(case.text, edits)
    if case.watchlist.hits(output):
        return None
    [scores] = yield from case.score(f"{rewrite.to_check} {case.prose.addresses}")
    if case.flags(scores) or (critique and _is_abusive(case, critique, rewrite, scores)):
        return None
    if case.is_hostile and not (yield from _is_civil(case, rewrite, scores)):
        return None
    return Approved(edits, output, scores)


def _critique(case: Case, rewrite: Rewrite) -> Critique | None:
    """The critic knows English substitutions. It does not overrule an operator's own wording."""
    if case.policy.mode != "substitute" or not is_english(case.post):
        return None
    edits = list(filter(_is_built_in, rewrite.edits))
    if not edits or not (case.labels or case.is_demeaning):
        return None
    if not case.is_hostile and all(edit.rule == screening.INTENSIFIER for edit in edits):
        return None
    return Critique(case.reading.text, rewrite.edits)


def _is_built_in(edit: Edit) -> bool:
    return not edit.rule.startswith(("policy.", "repair."))


def _is_broken(critique: Critique, rewrite: Rewrite) -> bool:
    """A mask is the last resort for swearing, and a dropped intensifier breaks nothing."""
    rewords = any(
        _is_built_in(edit) and edit.rule != screening.INTENSIFIER and "*" not in edit.replacement
        for edit in rewrite.edits
    )
    return rewords and critique.broken >= (MOST_BROKEN_IF_CUT if _cuts(rewrite) else MOST_BROKEN)


def _is_abusive(case: Case, critique: Critique, rewrite: Rewrite, scores: ScoreMap) -> bool:
    """What a cut leaves is judged by its words too, since the post's scores say less about it."""
    is_scored = all(case.scores.get(label) is not None for label in SCORED)
    by_words = case.is_hostile and critique.abusive >= MOST_ABUSIVE_BY_WORDS
    if not is_scored:
        return by_words
    chance = critique.abusive_given(case.scores, scores, case.thresholds)
    if _cuts(rewrite):
        return by_words or chance >= MOST_ABUSIVE_IF_CUT
    is_personal = case.is_hostile and not case.is_impersonal
    return chance >= (MOST_ABUSIVE if is_personal else MOST_ABUSIVE_IF_CALM)


def _cuts(rewrite: Rewrite) -> bool:
    return any("cut" in edit.rule.split("+") for edit in rewrite.edits)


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
