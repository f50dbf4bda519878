"""One post as the rules read it, which screening and the rewriters share."""

from collections.abc import Collection, Iterable
from functools import cached_property

from unbarb_neutralizer.languages.en.grammar import count_dangling_words
from unbarb_neutralizer.languages.en.repair import Swap, write_edits
from unbarb_neutralizer.matching.draft import Change, Draft
from unbarb_neutralizer.matching.rulebook import ALLOWED, Rulebook
from unbarb_neutralizer.matching.words import FIXED, read_words
from unbarb_shared.policy import Mode
from unbarb_shared.records import Edit, apply_edits


class Reading:
    """A post's words, and what the rules would change. Words are named by their index."""

    def __init__(self, text: str, rulebook: Rulebook) -> None:
        self.text = text
        self.rulebook = rulebook
        self._draft = self._with_strong_rules()
        self.words = self._draft.words
        self.strong_changes = self._draft.changes()

    def _with_strong_rules(self) -> Draft:
        return Draft(read_words(self.text, self.rulebook)).apply(self.rulebook.strong)

    @cached_property
    def with_mild_rules(self) -> Draft:
        """The draft once the rules for milder words have run too."""
        return self._draft.apply([self.rulebook.mild])

    def is_editable(self, index: int) -> bool:
        """False for punctuation, code, names and the words for an identity."""
        word = self.words[index]
        return (
            word.kind == "word"
            and word.plain != FIXED
            and word.plain not in self.rulebook.identities
        )

    def may_name_a_group(self) -> bool:
        """True also where the language has no list of groups."""
        groups = self.rulebook.identities
        return not groups or not groups.isdisjoint(word.plain for word in self.words)

    def written(self, index: int) -> str:
        """A word as its author spelled it."""
        return self.text[self.words[index].start : self.words[index].end]

    def offending_words(self, change: Change) -> list[int]:
        """The rude words of a phrase, or all its words if it is rude only as a whole."""
        inside = [i for i in range(change.first, change.last) if self.words[i].kind == "word"]
        rude = [i for i in inside if self.words[i].plain in self.rulebook.rude]
        return rude or inside or [change.first]

    def text_after(self, swaps: Iterable[Swap]) -> str:
        """The text with these swaps made, and the sentence mended."""
        return apply_edits(self.text, self.edits_for(sorted(swaps)))

    def edits_for(self, swaps: list[Swap]) -> list[Edit]:
        """The edits that make these swaps, which are in order, and mend the sentence."""
        return write_edits(self.text, self.words, swaps)

    def leaves_a_hole(self, output: str) -> bool:
        """Whether a rewrite breaks off where the post did not, as in "a piece of."."""
        return count_dangling_words(output) > count_dangling_words(self.text)

    def mode_for(self, changes: list[Change], asked: Mode) -> Mode:
        """How these changes are made. English has rules for every mode."""
        return asked

    def is_beyond_rules(self, labels: Collection[str]) -> bool:
        """Whether the language's rules are too few for a post with these labels."""
        return False


def allowed_word_removals(changes: Iterable[Change]) -> list[Swap]:
    """Swaps that hide allowed words, and harmless uses of rude ones, from the classifier."""
    hidden = (ALLOWED, "guards.mentioned")
    return [Swap(c.first, c.last, "", ALLOWED) for c in changes if c.rule.name in hidden]
