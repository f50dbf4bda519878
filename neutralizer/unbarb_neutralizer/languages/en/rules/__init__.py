"""The built-in rules, in the language that `docs/policy.md` describes."""

from importlib.resources import files

STRONG = ("guards", "intensifiers", "idioms", "epithets", "name_calling", "words")
"""The files that apply to every flagged post, in the order in which they run."""


def read(name: str) -> str:
    """The text of one file of rules."""
    return files(__package__).joinpath(f"{name}.rules").read_text(encoding="utf-8")
