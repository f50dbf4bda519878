"""The built-in rules and the policy's, indexed for matching."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from unbarb_neutralizer.languages.en import rules as english
from unbarb_neutralizer.languages.en.lexicon import parts_of_speech
from unbarb_neutralizer.matching.syntax import KEEP, MASK, MOST_ITEMS, Parser, Rule, Slot
from unbarb_shared.policy import Policy
from unbarb_shared.text.vocabulary import ranks

ALLOWED = "policy.allow"
CITED = "\ue000"
"""Stands for a slur or a swear word that is someone else's, which is always masked."""

_SLURS = "guards.slur"
_STATEMENT = re.compile(r"^\S.*(?:\n[ \t]+\S.*)*", re.MULTILINE)


class Entry(NamedTuple):
    """A rule as seen from its rarest word: offsets count from there."""

    order: int
    checks: tuple[tuple[int, frozenset[str], bool], ...]
    first: int
    last: int
    rule: Rule


Pass = dict[str, list[Entry]]
"""The rules of one file by their rarest word. Where two overlap, the earlier wins."""
BuiltIn = tuple[Parser, dict[str, Pass]]
"""A language's parser, and its passes by name."""
FILES = ("classes", *english.STRONG, "mild", "unlisted")
"""The files of rules that a language may have, in the order in which they are read."""


class Rulebook:
    """Passes of rules, in the order in which they run."""

    def __init__(self, policy: Policy, language: BuiltIn | None = None) -> None:
        parser, built_in = language or _built_in()
        self.allowed = index_rules(_allowed(policy, parser))
        self.own = index_rules(_own_rules(policy, parser))
        cited = index_rules([Rule("guards.cited", (Slot(frozenset({CITED})),), 0, 1, (MASK,))])
        self.strong = [cited, self.allowed, self.own, *(built_in[name] for name in english.STRONG)]
        """For words that are edited wherever they stand in a flagged post."""
        self.mild = built_in["mild"]
        """For words that are edited only if the post is still flagged."""
        self.unlisted = built_in["unlisted"]
        self.listed = frozenset().union(*self.strong, self.mild)
        self.rude = frozenset(
            word
            for rules in (*self.strong, self.mild)
            for word, entries in rules.items()
            if any(not entry.checks and entry.rule.choices != (KEEP,) for entry in entries)
        )
        """The words that some rule edits whatever their context."""
        self.slurs = frozenset(
            word
            for word, entries in built_in["guards"].items()
            if any(not entry.checks and entry.rule.name == _SLURS for entry in entries)
        )
        """The words that are slurs in any post."""
        self.joining = parser.words_of("joining")
        self.also_names = parser.words_of("also_a_name")
        self.identities = parser.words_of("identity")
        self.people = parser.words_of("someone")
        self.demeaning = parser.words_of("demeaning")
        self.mild_names = parser.words_of("mild_name")
        self.strong_names = parser.words_of("strong_name")
        self.names = parser.words_of("name_for_someone")
        self.lookalikes = parser.words_of("lookalike")
        self.coining = parser.words_of("coining")
        self.slur_stems = parser.words_of("slur_stem")
        self.slurs_or_names = parser.words_of("slur_or_name")
        self.reclaimed = parser.words_of("reclaimed")
        self.names_in_tags = parser.words_of("name_in_a_tag")
        self.put_downs = parser.words_of("put_down")
        self.harm = parser.words_of("harm")
        self.filler = parser.words_of("filler")


@cache
def _built_in() -> BuiltIn:
    parser = Parser(parts_of_speech())
    rules = {name: parse_file(name, english.read(name), parser) for name in FILES}
    return parser, {name: index_rules(_with_joined_slurs(rules[name])) for name in FILES}


def _with_joined_slurs(rules: Iterable[Rule]) -> Iterator[Rule]:
    for rule in rules:
        yield rule
        if rule.name == _SLURS and rule.last - rule.first == len(rule.slots) == 2:
            joined = frozenset(map("".join, product(*(slot.words for slot in rule.slots))))
            yield rule._replace(slots=(Slot(joined),), last=1)


def parse_file(name: str, text: str, parser: Parser) -> Iterator[Rule]:
    """The rules of one file, named after its sections. `parser` learns its classes."""
    section = name
    for statement in _STATEMENT.findall(text):
        if statement.startswith("#"):
            continue
        if statement.startswith("["):
            section = f"{name}.{statement.strip('[]')}"
        elif "=>" in statement or "~>" in statement:
            yield from parser.rules(statement, section)
        else:
            parser.define(statement)


def _allowed(policy: Policy, parser: Parser) -> Iterator[Rule]:
    for phrase in policy.allow:
        try:
            slots = parser.literal(phrase)
        except ValueError as problem:
            raise policy.fault(phrase, str(problem)) from None
        if not 0 < len(slots) <= MOST_ITEMS:
            raise policy.fault(phrase, f"an allowed phrase has 1 to {MOST_ITEMS} words")
        yield Rule(ALLOWED, slots, 0, len(slots), (KEEP,))


def _own_rules(policy: Policy, parser: Parser) -> list[Rule]:
    rules: list[Rule] = []
    for number, line in enumerate(policy.rules, 1):
        try:
            rules += parser.rules(line, f"policy.{number}")
        except ValueError as problem:
            raise policy.fault(line, str(problem)) from None
    return sorted(rules, key=lambda rule: rule.first - rule.last)  # phrases before their words


def index_rules(rules: Iterable[Rule]) -> Pass:
    """One pass of these rules."""
    index = defaultdict(list)
    for order, rule in enumerate(rules):
        anchor = max(range(rule.first, rule.last), key=lambda i: _rarity(rule.slots[i].words))
        checks = [(i - anchor, *slot) for i, slot in enumerate(rule.slots) if i != anchor]
        checks.sort(key=lambda check: (not check[2], len(check[1])))  # likeliest to fail first
        entry = Entry(order, tuple(checks), rule.first - anchor, rule.last - anchor, rule)
        for word in rule.slots[anchor].words:
            index[word].append(entry)
    return dict(index)


@cache
def _rarity(words: frozenset[str]) -> int:
    rank = ranks()
    rarities = (rank.get(w, len(rank) if w.strip("<>").isalpha() else 0) for w in words)
    return min(rarities, default=0)
