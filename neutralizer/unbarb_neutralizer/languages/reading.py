"""Read a post that is not English, by its language's folder."""

from collections.abc import Collection
from pathlib import Path

from unbarb_neutralizer.languages.en.repair import Swap, write_edits
from unbarb_neutralizer.languages.folder import STARS, Language, folder_of, load_language
from unbarb_neutralizer.matching.draft import Change, Draft, edits_text
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.rulebook import Rulebook
from unbarb_neutralizer.matching.syntax import MOST_ITEMS, VERDICTS, Parser
from unbarb_neutralizer.matching.words import fix_code
from unbarb_shared.policy import Mode, Policy
from unbarb_shared.records import Edit

_SWEARING_LABELS = frozenset({"toxic", "severe_toxic", "obscene"})
_NO_RULE = "@nothing =>"
"""Holds the place of a rule that is left out, since edits name a rule by its number."""


class Reader:
    """Loads a language when its first post comes."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._rulebooks: dict[Path, Rulebook] = {}

    def read(self, text: str, code: str) -> Reading:
        """`text` as the rules of that language read it."""
        folder = folder_of(code)
        language = load_language(folder)
        if folder not in self._rulebooks:
            policy = _without_english(self._policy, language.parser)
            self._rulebooks[folder] = Rulebook(policy, (language.parser, language.passes))
        return _OtherLanguage(text, self._rulebooks[folder], language)


class _OtherLanguage(Reading):
    def __init__(self, text: str, rulebook: Rulebook, language: Language) -> None:
        self._language = language
        super().__init__(text, rulebook)

    def _with_strong_rules(self) -> Draft:
        language, text, listed = self._language, self.text, self.rulebook.listed
        words = [
            word._replace(plain=language.meant(word.plain, text[word.start : word.end]))
            if word.kind == "word" and word.plain not in listed
            else word
            for word in fix_code(text, list(language.spelling.tokens(text)))
        ]
        stems = language.stem_rules(word.plain for word in words if word.kind == "word")
        return Draft(words).apply([*self.rulebook.strong, stems])

    def is_editable(self, index: int) -> bool:
        """What is known of unlisted words is known only of English ones."""
        return False

    def edits_for(self, swaps: list[Swap]) -> list[Edit]:
        return write_edits(self.text, self.words, swaps, is_english=False)

    def leaves_a_hole(self, output: str) -> bool:
        return False

    def mode_for(self, changes: list[Change], asked: Mode) -> Mode:
        needs_mask = any(change.rule.choices == (STARS,) for change in changes)
        return "mask" if needs_mask and asked == "substitute" else asked

    def is_beyond_rules(self, labels: Collection[str]) -> bool:
        """A mask hides a word and leaves the attack, so it serves only for swearing."""
        choices = {change.rule.choices[0] for change in filter(edits_text, self.strong_changes)}
        is_only_swearing = _SWEARING_LABELS.issuperset(labels)
        return not choices.isdisjoint(VERDICTS) or (STARS in choices and not is_only_swearing)


def _without_english(policy: Policy, parser: Parser) -> Policy:
    """The operator's rules hold in every language, but for those that lean on English grammar."""
    rules = [line if _needs_no_english(line, parser) else _NO_RULE for line in policy.rules]
    allow = [phrase for phrase in policy.allow if 0 < len(parser.literal(phrase)) <= MOST_ITEMS]
    return policy.model_copy(update={"rules": rules, "allow": allow})


def _needs_no_english(line: str, parser: Parser) -> bool:
    try:
        return not any(rule.guess for rule in parser.rules(line, ""))
    except ValueError:
        return False
