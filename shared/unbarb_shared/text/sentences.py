"""Where sentences end, in any script, and in chat that has no capitals."""

import re

_ABBREVIATION = r"(?<!\b[A-Za-z])(?<!\b(?:Mr|Ms|Dr|St|vs))(?<!\b(?:Mrs|etc))"
_CLOSERS = r"[\"'”’»)\]」』]*+"
# Each run of marks is tried once, from its start, so that the search stays linear.
_END = re.compile(
    r"(?=[.!?…।؟。！？\n])(?:"
    rf"(?<![.!?…।؟])(?:{_ABBREVIATION}\.|[.!?…।؟]{{2,}}+|[!?…।؟]){_CLOSERS}\s++"
    rf"|[。！？]++{_CLOSERS}\s*+|\n\s*+)"
)
_SIGN_OFF = re.compile(r" (?<=[^\s.!?,] )[A-Z][a-z]*,?(?: [a-z']+,?){1,7}[.!]+\s*$")
_LONGEST_SIGN_OFF = 80


def sentences(text: str) -> list[tuple[int, int]]:
    """The [start, end) of each sentence, with the space after it, so that they cover `text`."""
    ends = [end.end() for end in _END.finditer(text)]
    if not ends or ends[-1] < len(text):
        ends.append(len(text))
    return list(zip([0, *ends], ends, strict=False))


def sign_off_start(text: str) -> int | None:
    """Where a last sentence with no stop before it may start, as in "go away Have a nice day."."""
    found = _SIGN_OFF.search(text, len(text) - _LONGEST_SIGN_OFF)
    return found.start() if found else None
