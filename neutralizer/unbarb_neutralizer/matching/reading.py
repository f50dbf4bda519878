"""One post as the rules read it, which screening and the rewriters share."""

from collections.abc import Iterable
from functools import cached_property

from unbarb_neutralizer.languages.en.repair import Swap, write_edits
from unbarb_neutralizer.matching.draft import Change, Draft
from unbarb_neutralizer.matching.rulebook import ALLOWED, Rulebook
from unbarb_neutralizer.matching.words import FIXED, read_words
from unbarb_shared.records import apply_edits


class Reading:
    """A post's words, and what the rules would change. Words are named by their index."""

    def __init__(self, text: str, rulebook: Rulebook) -> None:
        self.text = text
        self.rulebook = rulebook
        self.words = read_words(text, rulebook)
        self._draft = Draft(self.words).apply(rulebook.strong)
        self.strong_changes = self._draft.changes()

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
        return apply_edits(self.text, write_edits(self.text, self.words, sorted(swaps)))


def allowed_word_removals(changes: Iterable[Change]) -> list[Swap]:
    """Swaps that hide the policy's allowed words from the classifier."""
    return [Swap(c.first, c.last, "", ALLOWED) for c in changes if c.rule.name == ALLOWED]
