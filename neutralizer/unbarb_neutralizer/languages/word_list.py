"""Parse a language's `words.txt`, which `docs/languages.md` describes."""

import re
from collections.abc import Iterator
from itertools import product

from unbarb_neutralizer.matching.syntax import IF_FLAGGED

SWEARING = "swearing"
WORD_SECTIONS = ("!keep", "!hate", f"!hate{IF_FLAGGED}", "!explicit", "!abuse", SWEARING)
"""Where two of them claim a word, the earlier wins."""
_SECTIONS = ("include", "alike", "optional", *WORD_SECTIONS)
_ENDINGS = re.compile(r"\{([^{}]*)\}")


def parse_word_list(text: str) -> dict[str, list[str]]:
    """The entries of each section, with their endings written out. Raises ValueError."""
    sections: dict[str, list[str]] = {name: [] for name in _SECTIONS}
    named_endings: dict[str, str] = {}
    section = None
    for line in map(str.strip, text.splitlines()):
        if not line or line.startswith("#"):
            continue
        if line.startswith("["):
            section = line.strip("[]")
            if section not in sections:
                raise ValueError(f"{line}: the sections are {', '.join(_SECTIONS)}")
        elif line.startswith("@"):
            name, _, endings = line.partition("=")
            named_endings[name.strip()] = endings.strip()
        elif section is None:
            raise ValueError(f"'{line}' stands before the first section")
        else:
            for entry in filter(None, map(str.strip, line.split(","))):
                sections[section] += _forms(entry, named_endings)
    return sections


def letter_pairs(entries: list[str]) -> dict[str, str]:
    """Read entries such as "ё=е"."""
    pairs = [entry.partition("=") for entry in entries]
    for letter, sign, other in pairs:
        if len(letter) != 1 or not sign:
            raise ValueError(f"'{letter}{sign}{other}' should be one letter, '=' and its reading")
    return {letter: other for letter, _, other in pairs}


def _forms(entry: str, named_endings: dict[str, str]) -> Iterator[str]:
    """Give "puta", "putas" for "put{a/as}"."""
    parts = _ENDINGS.split(entry)
    options = [named_endings.get(part, part).split("/") for part in parts]
    for form in map("".join, product(*options)):
        if re.search("[{}@]", form):
            raise ValueError(f"'{entry}' has an unpaired brace, or endings that are not defined")
        yield form
