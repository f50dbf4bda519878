"""One post that may need action, with all that its words show under one policy."""

from unbarb_neutralizer import screening
from unbarb_neutralizer.margins import FAINT, POSSIBLE
from unbarb_neutralizer.matching.draft import edits_text
from unbarb_neutralizer.matching.prose import Prose
from unbarb_neutralizer.matching.rulebook import CITED
from unbarb_neutralizer.scoring import Scorer
from unbarb_neutralizer.watchlist import Watchlist
from unbarb_shared.labels import ATTACKS, ScoreMap, flagging, reached
from unbarb_shared.policy import Policy
from unbarb_shared.records import ScoredPost


class Case:
    """`scores` start as the post's, and are lowered where the policy excuses some of its words."""

    def __init__(self, post: ScoredPost, policy: Policy, watchlist: Watchlist) -> None:
        self.post, self.policy, self.watchlist = post, policy, watchlist
        self.text = post.text or ""
        self.thresholds = post.thresholds | policy.thresholds
        self.judge_by(post.scores or {})
        self.score = Scorer()
        self.hits = watchlist.hits(self.text, is_flagged=bool(self.labels))
        self.found = {hit.kind for hit in self.hits}
        self.prose = Prose(self._with_cited_slurs_covered())
        self.reading = watchlist.read(self.prose.text)
        self.changes = list(filter(edits_text, self.reading.strong_changes))
        """What the rules for strong words would edit, or refuse to."""
        self.own_changes = list(filter(screening.is_own, self.changes))
        self.is_demeaning = any(screening.is_demeaning(self.reading, c) for c in self.changes)
        """Whether it uses a word such as "retard", which is acted on whatever the scores."""

    def judge_by(self, scores: ScoreMap) -> None:
        """Set `scores`, and the `labels` by which they flag the post."""
        self.scores = scores
        self.labels = flagging(scores, self.thresholds)
        self.possible_attacks = self.attacks_in(scores, POSSIBLE)

    def _with_cited_slurs_covered(self) -> str:
        """The rules mask a covered word, and the classifier never sees it."""
        if not self.hits:
            return self.text
        cells = list(self.text)
        for start, end, kind in self.hits:
            if kind == "cited" or (kind == "slur" and "identity_hate" not in self.policy.withhold):
                cells[start:end] = CITED * (end - start)
        return "".join(cells)

    @property
    def needs_action(self) -> bool:
        """Whether the model, the watchlist or a rule of the policy objects to the post."""
        return bool(self.labels or self.hits or self.own_changes or self.is_demeaning)

    @property
    def has_slur(self) -> bool:
        """A word that is a slur in only one of its senses counts once the post is flagged."""
        changes = self.changes if self.labels else self.own_changes
        return "slur" in self.found or any(map(screening.is_slur, changes))

    def withholding(self, scores: ScoreMap, share: float) -> list[str]:
        """The labels that withhold a post, and that reach this share of their thresholds."""
        near = reached(scores, self.thresholds, share)
        if "identity_hate" in near and not self.reading.may_name_a_group():
            near.remove("identity_hate")  # swearing alone lifts this score
        return [label for label in self.policy.withhold if label in near]

    @property
    def can_tell_attacks(self) -> bool:
        """Whether the model tells an attack on someone from mere swearing."""
        return self.scores.get("insult") is not None

    @property
    def is_attack(self) -> bool:
        """Whether the post is aimed at someone."""
        if self.can_tell_attacks:
            return not ATTACKS.isdisjoint(self.labels)
        return any(screening.is_aimed(self.reading, change) for change in self.changes)

    @property
    def is_hostile(self) -> bool:
        """Whether it may be an attack, or is flagged for more than its swearing."""
        if self.is_attack or self.possible_attacks:
            return True
        is_not_obscene = self.scores.get("obscene") is not None and "obscene" not in self.labels
        return bool(is_not_obscene and self.labels and "cited" not in self.found)

    @property
    def is_impersonal(self) -> bool:
        """Whether it swears, and has neither anyone to attack nor a name to call them."""
        swearing = filter(screening.is_swearing, self.changes)
        has_a_name = any(screening.is_a_name(self.reading, change) for change in swearing)
        return "obscene" in self.labels and not has_a_name and screening.names_nobody(self.reading)

    @property
    def is_surely_hostile(self) -> bool:
        """Swearing alone lifts the score for insult, so a post that swears needs more than that."""
        is_aimed = self.is_attack and not self.is_impersonal
        return is_aimed or (self.is_hostile and "obscene" not in self.labels)

    def is_civil(self, scores: ScoreMap) -> bool:
        """The stricter test for what remains of a hostile post."""
        near = reached(scores, self.thresholds, FAINT if self.is_surely_hostile else POSSIBLE)
        is_sour = "toxic" in near or self.hints_at("insult", scores)
        return not is_sour and ATTACKS.isdisjoint(near)

    def hints_at(self, label: str, scores: ScoreMap) -> bool:
        """Whether the model sees even a faint sign of the label."""
        return label in reached(scores, self.thresholds, FAINT)

    def flags(self, scores: ScoreMap) -> bool:
        """Whether a text with these scores would be flagged under the same policy."""
        return bool(flagging(scores, self.thresholds))

    def attacks_in(self, scores: ScoreMap, share: float) -> list[str]:
        """The labels of attack that reach this share of their thresholds."""
        return [label for label in reached(scores, self.thresholds, share) if label in ATTACKS]

    def spans(self) -> list[tuple[int, int]]:
        """Where the offence lies in the post's text."""
        spans = [hit[:2] for hit in self.hits]
        if self.labels or self.is_demeaning:
            spans += [self.prose.span(*span) for span in screening.offending_spans(self.reading)]
        for first, last, _ in self.own_changes:
            words = self.reading.words
            spans.append(self.prose.span(words[first].start, words[last - 1].end))
        merged: list[tuple[int, int]] = []
        for start, end in sorted(spans):
            if merged and start <= merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged
