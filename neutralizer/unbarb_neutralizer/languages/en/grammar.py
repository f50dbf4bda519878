"""The few facts of English that matching and rewriting need."""

import re

CLITICS = frozenset({"t", "s", "re", "m", "ve", "ll", "d", "all"})
"""What can follow an apostrophe inside a word."""
APOSTROPHE_S = re.compile(r"(?<=\S) ?(?P<s>(?:\W|&#?\w+;)[sS])$")
YOU = frozenset("you u ya your ur you're youre yourself yourselves urself y'all yall".split())
HE_OR_SHE = frozenset("he she him her his he's she's hes shes himself herself".split())
VOWEL = re.compile("[aeiou]", re.IGNORECASE)

_DANGLING_WORD = re.compile(
    r"\b(?:a|an|the|my|your|our|their|of|such|very|and|or|but)\s*(?:[.,!?]|$)", re.IGNORECASE
)


def plural(noun: str) -> str:
    """The regular plural."""
    if re.search("(?:s|x|ch|sh)$", noun):
        return noun + "es"
    return re.sub("(?<=[^aeiou])y$", "ie", noun) + "s"


def count_dangling_words(text: str) -> int:
    """How many words are left waiting for another, as in "a piece of."."""
    return len(_DANGLING_WORD.findall(text))
