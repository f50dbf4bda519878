"""The words that respelled text is read back into. The model's recipe derives both lists."""

from functools import cache
from importlib.resources import files

COMMON = 12_000
SHORT_WORDS = frozenset(
    ("a i u am an as at be by do go he if in is it me my no of on or so to up ur us we im").split()
)


def _read(name: str) -> list[str]:
    return files(__package__).joinpath(name).read_text(encoding="utf-8").split()


@cache
def ranks() -> dict[str, int]:
    """Known words, each with its place in order of frequency."""
    return {word: rank for rank, word in enumerate(_read("words.txt"))}


@cache
def charged() -> dict[str, int]:
    """Words seen mostly in abuse, which are the ones that people disguise; commonest first."""
    return {word: rank for rank, word in enumerate(_read("charged.txt"))}


def is_common(word: str) -> bool:
    """Whether a word is frequent enough to be guessed."""
    return ranks().get(word, COMMON) < COMMON
