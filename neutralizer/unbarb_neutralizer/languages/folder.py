"""Find a language's folder by its code, and load its word list and rules."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path

from unbarb_neutralizer.languages import primary_code
from unbarb_neutralizer.languages.spelling import Spelling
from unbarb_neutralizer.languages.word_list import (
    SWEARING,
    WORD_SECTIONS,
    letter_pairs,
    parse_word_list,
)
from unbarb_neutralizer.matching.rulebook import FILES, Pass, index_rules, parse_file
from unbarb_neutralizer.matching.syntax import IF_FLAGGED, KEEP, MOST_ITEMS, Parser, Rule, Slot
from unbarb_shared.errors import ConfigError

STARS = "***"
"""The replacement for a swear word that no rule rewords."""

_ROOT = Path(__file__).parent
_COMMON = _ROOT / "common"
_WORD_LIST = "words.txt"
_REPEATED = re.compile(r"(.)\1+")
_STRETCHED = re.compile(r"(.)\1\1|...(.)\2$")


@cache
def folders() -> dict[str, Path]:
    """Each folder that holds a word list, by its code in lower case."""
    return {path.parent.name.lower(): path.parent for path in _ROOT.glob(f"*/{_WORD_LIST}")}


def folder_of(code: str) -> Path:
    """The folder for a code. A language without one gets only what all languages share."""
    found = folders()
    return found.get(code.lower()) or found.get(primary_code(code), _COMMON)


class Language:
    """What one folder holds, ready for matching."""

    def __init__(self, folder: Path) -> None:
        self._code = folder.name
        with _blaming(folder / _WORD_LIST):
            self._lists = _read_lists(folder)
            self.spelling = Spelling(letter_pairs(self._lists["alike"]))
            self._optional = str.maketrans(letter_pairs(self._lists["optional"]))
            self.parser = Parser({}, self.spelling.of_rule)
            listed = {section: list(self._phrases(section)) for section in WORD_SECTIONS}
            self._stems = list(chain(*map(self._read_stems, WORD_SECTIONS)))
        for path in folder.glob("*.rules"):
            if path.stem not in FILES:
                raise ConfigError(f"{path}: the files of rules are {', '.join(FILES)}")
        rules = {name: self._read_rules(folder, name) for name in FILES}
        slurs = [*listed.pop("!hate"), *listed.pop(f"!hate{IF_FLAGGED}")]
        rules["guards"] = [*listed.pop(KEEP), *rules["guards"], *slurs]
        longest_first = sorted(chain(*listed.values()), key=lambda rule: -rule.last)
        rules["words"] += longest_first
        self.passes = {name: index_rules(rules[name]) for name in FILES}
        slots = {slot.words for rule in chain(*rules.values()) for slot in rule.slots}
        self._known = frozenset[str]().union(*slots)
        self._accented = {word.translate(self._optional): word for word in sorted(self._known)}
        self._by_outline = self._outlines([*rules["guards"], *longest_first])

    def meant(self, plain: str, written: str) -> str:
        """The listed word that lost its accents, was stretched or has stars in it, or `plain`."""
        if plain in self._known:
            return plain
        if "*" in plain:
            outlined = self._by_outline.get((plain[0], len(plain)), ())
            return next((word for word in outlined if _fits(plain, word)), plain)
        spellings = [plain]
        if _STRETCHED.search(written.lower()):
            spellings += [plain.rstrip(plain[-1]) + plain[-1], _REPEATED.sub(r"\1", plain)]
        for spelling in spellings:
            if word := (spelling if spelling in self._known else self._accented.get(spelling)):
                return word
        return plain

    def stem_rules(self, words: Iterable[str]) -> Pass:
        """A pass for those of `words` that hold a listed stem, such as "*scheiß*"."""
        rules = []
        for word in set(words):
            padded = f" {word} "
            if rule := next((rule for stem, rule in self._stems if stem in padded), None):
                rules.append(rule._replace(slots=(Slot(frozenset({word})),)))
        return index_rules(rules)

    def _rule(self, section: str, slots: tuple[Slot, ...]) -> Rule:
        choice = STARS if section == SWEARING else section.removesuffix(IF_FLAGGED)
        return Rule(f"{self._code}.{section.lstrip('!')}", slots, 0, len(slots), (choice,))

    def _phrases(self, section: str) -> Iterator[Rule]:
        for entry in self._lists[section]:
            if "*" not in entry:
                slots = self.parser.literal(entry)
                if not 0 < len(slots) <= MOST_ITEMS:
                    raise ValueError(f"'{entry}': an entry has 1 to {MOST_ITEMS} words")
                yield self._rule(section, slots)

    def _read_stems(self, section: str) -> Iterator[tuple[str, Rule]]:
        """A stem has a space at each end that must be the edge of a word."""
        rule = self._rule(section, (Slot(frozenset()),))
        for entry in self._lists[section]:
            if "*" in entry:
                if not re.fullmatch(r"\*?[^\s*]+\*?", entry):
                    raise ValueError(f"'{entry}': a stem is one word, with a star at either end")
                left, right = ("" if end == "*" else " " for end in (entry[0], entry[-1]))
                stem = left + self.spelling.plain(entry.strip("*")) + right
                for spelling in dict.fromkeys([stem, stem.translate(self._optional)]):
                    yield spelling, rule

    def _read_rules(self, folder: Path, name: str) -> list[Rule]:
        rules: list[Rule] = []
        for path in dict.fromkeys(place / f"{name}.rules" for place in (_COMMON, folder)):
            if path.exists():
                with _blaming(path):
                    rules += parse_file(f"{self._code}.{name}", _text(path), self.parser)
                    if any(rule.guess for rule in rules):
                        raise ValueError("only English can judge a guess, so write '=>' for '~>'")
        return rules

    def _outlines(self, rules: list[Rule]) -> dict[tuple[str, int], list[str]]:
        """Rude words by first letter and length, slurs first, to read "p*ta" by."""
        words = [
            word
            for rule in rules
            if len(rule.slots) == 1 and rule.choices != (KEEP,)
            for word in sorted(rule.slots[0].words)
        ]
        words += [stem.strip() for stem, rule in self._stems if rule.choices != (KEEP,)]
        outlines = defaultdict(list)
        for word in words:
            outlines[word[0], len(word)].append(word)
        return dict(outlines)


load_language = cache(Language)


def _read_lists(folder: Path) -> dict[str, list[str]]:
    lists = parse_word_list(_text(folder / _WORD_LIST))
    for other in [_COMMON, *(_ROOT / code for code in lists["include"])]:
        included = parse_word_list(_text(other / _WORD_LIST))
        for section in WORD_SECTIONS:
            lists[section] += included[section]
    return lists


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _fits(starred: str, word: str) -> bool:
    return all(shown in ("*", letter) for shown, letter in zip(starred, word, strict=True))


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as problem:
        raise ConfigError(f"{path}: {problem}") from None
