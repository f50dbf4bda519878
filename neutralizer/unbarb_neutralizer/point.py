"""Keep the point: find which sentences or clauses of a post attack someone, and judge the rest."""

from statistics import mean

from unbarb_neutralizer import screening
from unbarb_neutralizer.case import Case
from unbarb_neutralizer.languages.en.clauses import is_statement
from unbarb_neutralizer.languages.en.critic import build_up
from unbarb_neutralizer.languages.en.grammar import HE_OR_SHE, YOU
from unbarb_neutralizer.margins import (
    FAINT,
    MOST_BUILD_UP,
    MOST_BUILD_UP_IN_ONE_SENTENCE,
    POSSIBLE,
    TRACE,
)
from unbarb_neutralizer.rewriters import Rewrite
from unbarb_neutralizer.rewriters.cut import Part, Sentence, cut, is_enough, sentences_of
from unbarb_neutralizer.scoring import Asking
from unbarb_shared.labels import ScoreMap, reached
from unbarb_shared.text import normalize, sentences

_MOST_PARTS = 1000
"""Each is scored alone, so a post of more clauses is withheld whole."""
_LONGEST_ASIDE = 9
"""A longer attack on a third person is itself the point of its post."""


def civil_point(case: Case) -> Asking[Rewrite | None]:
    """The post without its abuse. None unless that is an insult and no worse."""
    if not _may_hold_an_insult(case) or _is_worse_than_insult(case, case.scores):
        return None
    dropped = yield from _parts_to_drop(case)
    point = cut(case.reading, dropped, case.policy) if dropped else None
    if not point or not _changes_the_subject(dropped, point.to_check):
        return None
    return point if (yield from _is_civil(case, point.to_check)) else None


def _may_hold_an_insult(case: Case) -> bool:
    """A post that only derides some absent "they" does so from end to end."""
    if case.can_tell_attacks and not case.attacks_in(case.scores, FAINT):
        return False
    said = {word.plain for word in case.reading.words}
    rulebook = case.reading.rulebook
    return any(not words.isdisjoint(said) for words in (YOU, rulebook.names, rulebook.put_downs))


def _changes_the_subject(dropped: list[Part], rest: str) -> bool:
    """Whether the rest states something, and does not go on about whoever was abused."""
    abuse = normalize(" ".join(part.text for part in dropped)).split()
    if YOU.isdisjoint(abuse):
        is_long = sum(part.size for part in dropped) > _LONGEST_ASIDE
        if is_long or not HE_OR_SHE.isdisjoint(normalize(rest).split()):
            return False
    return any(is_statement(rest[start:end]) for start, end in sentences(rest))


def _parts_to_drop(case: Case) -> Asking[list[Part]]:
    """The model reads only what the rules cannot settle: sentences first, and then clauses."""
    said = sentences_of(case.reading)
    if not 1 < sum(len(sentence.clauses) for sentence in said) <= _MOST_PARTS:
        return []
    parts = {part for sentence in said for part in (sentence.whole, *sentence.clauses)}
    abusive = {part for part in parts if _has_abusive_words(case, part)}
    if len(said) == 1:
        abusive.add(said[0].whole)
    if not _may_leave_a_point(case, said, abusive):
        return []
    scored: dict[Part, ScoreMap] = {}

    def judge(parts: list[Part]) -> Asking[None]:
        new = [part for part in parts if part not in abusive]
        scored.update(zip(new, (yield from case.score(*(part.text for part in new))), strict=True))
        abusive.update(part for part in new if _is_abusive(case, part, scored[part]))

    yield from judge([sentence.whole for sentence in said])
    is_sour = any(
        not _is_clean(case, scores)
        for part, scores in scored.items()
        if part not in abusive and not part.holding(case.changes)
    )
    if is_sour or not _may_leave_a_point(case, said, abusive):
        return []
    split = [s for s in said if s.whole in abusive and not abusive.issuperset(s.free_clauses)]
    yield from judge([clause for sentence in split for clause in sentence.clauses])
    if any(_is_worse_than_insult(case, scores) for scores in scored.values()):
        return []
    is_aimed = any(case.attacks_in(scores, POSSIBLE) for scores in (case.scores, *scored.values()))
    if case.can_tell_attacks and not is_aimed:
        return []
    return [part for sentence in said for part in sentence.without(abusive)]


def _may_leave_a_point(case: Case, said: list[Sentence], abusive: set[Part]) -> bool:
    """Whether a cut could succeed, were nothing else to prove abusive."""
    could_stay = [
        part
        for sentence in said
        for part in (sentence.free_clauses if sentence.whole in abusive else [sentence.whole])
        if part not in abusive
    ]
    return is_enough(case.reading, could_stay) and any(
        is_statement(part.text) and build_up(part.text) < MOST_BUILD_UP for part in could_stay
    )


def _has_abusive_words(case: Case, part: Part) -> bool:
    return any(
        screening.is_verdict(change) or screening.is_aimed(case.reading, change)
        for change in part.holding(case.changes)
    )


def _is_abusive(case: Case, part: Part, scores: ScoreMap) -> bool:
    is_beyond_edits = case.flags(scores) and not part.holding(case.changes)
    return is_beyond_edits or bool(case.attacks_in(scores, POSSIBLE))


def _is_worse_than_insult(case: Case, scores: ScoreMap) -> bool:
    return bool(case.withholding(scores, POSSIBLE))


def _is_civil(case: Case, rest: str) -> Asking[bool]:
    """The rest of a cruel post is often its build-up, which is about the person too."""
    said = [rest[start:end] for start, end in sentences(rest)]
    chances = [build_up(sentence) for sentence in said]
    if mean(chances) >= MOST_BUILD_UP or max(chances) >= MOST_BUILD_UP_IN_ONE_SENTENCE:
        return False
    return all(_is_clean(case, scores) for scores in (yield from case.score(*said)))


def _is_clean(case: Case, scores: ScoreMap) -> bool:
    return case.is_civil(scores) and "toxic" not in reached(scores, case.thresholds, TRACE)
