"""Parse the rule language, which `docs/policy.md` describes.

left context ( words to replace ) right context => first choice | second choice
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from unbarb_neutralizer.languages.en.grammar import plural
from unbarb_shared.text import tokenize
from unbarb_shared.text.characters import fold

Verdict = Literal["!keep", "!mask", "!hate", "!explicit", "!abuse"]
KEEP: Verdict = "!keep"
MASK: Verdict = "!mask"
VERDICTS = ("!keep", "!mask", "!hate", "!explicit", "!abuse")
IF_FLAGGED = "_if_flagged"
"""Ends the name of a section whose slurs have an innocent sense too."""

MOST_ITEMS = 12
_MOST_OPTIONAL = 4
_SHAPE = re.compile(r"(?:([^()]*)\(([^()]*)\)([^()]*))|([^()]*)")
_SIGNS = {"^": "@start", "$": "@end"}
_AS_IT_STANDS = re.compile("[a-zA-Z]+|<[a-z]+>|'s")


class Slot(NamedTuple):
    """One token of a pattern: any of `words`, or with `wanted` false, none of them."""

    words: frozenset[str]
    wanted: bool = True


class Rule(NamedTuple):
    """A fixed run of slots, of which `slots[first:last]` are replaced."""

    name: str
    slots: tuple[Slot, ...]
    first: int
    last: int
    choices: tuple[str, ...]
    """Replacements, best first, or one verdict. The empty string drops the words."""
    guess: bool = False
    """Written `~>`: only the choices that read naturally count, and with none it does not match."""


class Parser:
    """Parses rules that may name the given classes of words. Raises ValueError."""

    def __init__(
        self,
        classes: Mapping[str, frozenset[str]],
        spellings: Callable[[str], list[str]] | None = None,
    ) -> None:
        self._classes = dict(classes)
        self._spellings = spellings or _spellings
        self._item = lru_cache(maxsize=None)(self._parse_item)

    def define(self, line: str) -> None:
        """Read `@class = word word @other_class`."""
        name, _, members = line.partition("=")
        words = frozenset().union(*map(self._members, members.split()))
        self._classes[name.strip().removeprefix("@")] = words

    def words_of(self, name: str) -> frozenset[str]:
        """A class's words. `name:plural` gives their plurals."""
        name, _, form = name.partition(":")
        if name not in self._classes or form not in ("", "plural"):
            raise ValueError(f"there is no class @{name}")
        return frozenset(map(plural, self._classes[name])) if form else self._classes[name]

    def rules(self, line: str, name: str) -> Iterator[Rule]:
        """One line gives a rule for each form of its word and each use of its optional words."""
        pattern, arrow, answer = line.partition("~>" if "~>" in line else "=>")
        if not arrow:
            raise ValueError("a rule reads 'words => replacement'")
        left, target, right = _split(pattern)
        choices = tuple(choice.strip() for choice in answer.split("|"))
        if choices[0].startswith("!") and (
            len(choices) > 1 or choices[0] not in VERDICTS or arrow != "=>"
        ):
            raise ValueError(f"a verdict is one of {', '.join(VERDICTS)}, after '=>'")
        if sum(item.endswith("?") for item in (*left, *target, *right)) > _MOST_OPTIONAL:
            raise ValueError(f"at most {_MOST_OPTIONAL} words can be optional")
        for form, form_choices in _forms(target, choices):
            for before, inner, after in product(*map(self._variants, (left, form, right))):
                slots = (*before, *inner, *after)
                if len(slots) > MOST_ITEMS:
                    raise ValueError(f"a rule holds at most {MOST_ITEMS} words")
                if not all(slot.wanted for slot in inner):
                    raise ValueError("'!word' can only stand outside the brackets")
                last = len(before) + len(inner)
                yield Rule(name, slots, len(before), last, form_choices, guess=arrow == "~>")

    def literal(self, phrase: str) -> tuple[Slot, ...]:
        """Slots for a phrase as people would type it, with no rule syntax in it."""
        words = [word for part in phrase.split() for word in self._spellings(part)]
        return tuple(Slot(frozenset({word})) for word in words)

    def _variants(self, items: list[str]) -> list[tuple[Slot, ...]]:
        options = [
            (self._item(item[:-1]), ())
            if len(item) > 1 and item[-1] == "?"
            else (self._item(item),)
            for item in items
        ]
        return [sum(picked, ()) for picked in product(*options)]

    def _parse_item(self, item: str) -> tuple[Slot, ...]:
        if not item:
            raise ValueError("a word is missing beside a slash")
        if len(item) > 1 and item[0] == "!":
            return (Slot(self._item(item[1:])[0].words, wanted=False),)
        if "/" not in item and item[0] not in "@<" and item not in _SIGNS:
            return self.literal(item)
        alternatives = [self._members(member) for member in item.split("/")]
        return (Slot(alternatives[0].union(*alternatives[1:]) if "/" in item else alternatives[0]),)

    def _members(self, member: str) -> frozenset[str]:
        member = _SIGNS.get(member, member)
        if member.startswith("@") and len(member) > 1:
            return self.words_of(member[1:])
        words = self._spellings(member)
        if len(words) != 1:
            raise ValueError(f"'{member}' is not a single word, so it needs a rule of its own")
        return frozenset(words)


def _split(pattern: str) -> tuple[list[str], list[str], list[str]]:
    """The context on the left, the words to replace, and the context on the right."""
    shape = _SHAPE.fullmatch(pattern)
    if not shape:
        raise ValueError("put one pair of brackets around the words to replace")
    if shape[4] is None:
        left, target, right = shape[1].split(), shape[2].split(), shape[3].split()
    else:
        target = shape[4].split()
        left = [target.pop(0)] if target and target[0].partition("/")[0] == "^" else []
        right = [target.pop()] if target and target[-1].partition("/")[0] == "$" else []
    if all(item.endswith("?") and len(item) > 1 for item in target):
        raise ValueError("there are no words to replace")
    return left, target, right


def _forms(
    target: list[str], choices: tuple[str, ...]
) -> Iterator[tuple[list[str], tuple[str, ...]]]:
    """Pair up "fuck/fucked up => mess/messed up", form by form."""
    counts = {word.count("/") + 1 for choice in choices for word in choice.split()} - {1}
    if not counts:
        yield target, choices
        return
    count = counts.pop()
    inflected = next((i for i, item in enumerate(target) if item.count("/") + 1 == count), None)
    if counts or inflected is None:
        raise ValueError("a replacement with slashes needs a word with as many forms")
    for n, form in enumerate(target[inflected].split("/")):
        picked = (" ".join(w.split("/")[n] if "/" in w else w for w in c.split()) for c in choices)
        yield [*target[:inflected], form, *target[inflected + 1 :]], tuple(picked)


def _spellings(written: str) -> list[str]:
    """The tokens that `written` is in a text. Letters are taken as they stand."""
    if _AS_IT_STANDS.fullmatch(written):
        return [written.lower()]
    folded = fold(written)[0]
    words = [folded] if folded.isalpha() else [token.plain for token in tokenize(written)]
    if not words:
        raise ValueError("a word is missing")
    return words
