"""What the neutralizer knows about each language, in a folder that is named by its code."""

from functools import cache
from importlib.resources import files

from unbarb_shared.records import ScoredPost


def is_english(post: ScoredPost) -> bool:
    """Whether the English rules apply. They do to an unknown language, unless it is foreign."""
    code = primary_code(post.language)
    return code == "en" or (code == "und" and not post.foreign)


def why_unsupported(post: ScoredPost) -> str:
    """The reason to give for a post in a language that the model cannot judge."""
    code = primary_code(post.language)
    name = "this language" if code == "und" else _names().get(code, f"the language {code}")
    return f"the model cannot judge {name}"


def primary_code(language: str) -> str:
    """The code without its script or region: "pt" for "pt-BR"."""
    return language.partition("-")[0].lower()


@cache
def _names() -> dict[str, str]:
    lines = files(__package__).joinpath("names.txt").read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)
