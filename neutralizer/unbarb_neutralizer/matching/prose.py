"""Read a post without its Markdown, HTML or BBCode, and carry edits back so that it stays whole."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from unbarb_shared.records import Edit

CODE = re.compile(r"```.*?```|`[^`\n]+`|(?<![\w./@-])[\w.-]{1,99}\.[a-z]{2,6}/[\w/.-]+", re.DOTALL)
"""Code, and a link without its "https://". An edit would break either."""

_INLINE = "a|b|i|u|s|em|strong|span|font|sub|sup|small|mark|del|ins|spoiler|url|color"
_BLOCK = "p|br|div|li|ul|ol|blockquote|quote|h[1-6]|tr|td"
_TAG = re.compile(
    rf"<(/?)({_INLINE}|{_BLOCK})(?:\s+[\w-]+=[^<>]{{1,500}})? ?/?>"
    rf"|\[(/?)({_INLINE}|quote)(?:=[^\[\]]{{1,500}})?\]",
    re.IGNORECASE,
)
_LINK = re.compile(r"(!?\[)[^\[\]\n]{1,300}(\]\((?:[^()\n]|\([^()\n]{0,99}\)){1,500}\))")
_SPOILER = re.compile(r"(>!)[^\n<>]{1,500}(!<)")
_EMPHASIS = re.compile(r"\*+|_+|~~|\|\|")
_MAY_HOLD_MARKUP = re.compile(r"[*_~|<\[]")


class _Mark(NamedTuple):
    start: int
    end: int


class Prose:
    """`text` is what a reader sees. The rules edit that, and `restore` maps their edits back."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._pairs: list[tuple[_Mark, _Mark]] = []
        self._breaks: dict[int, _Mark] = {}
        if _MAY_HOLD_MARKUP.search(source):
            self._find_marks(CODE.sub(lambda code: "x" * len(code[0]), source))
        marks = [*(mark for pair in self._pairs for mark in pair), *self._breaks.values()]
        hidden = {at for mark in marks for at in range(*mark)} - self._breaks.keys()
        self._origin = [at for at in range(len(source)) if at not in hidden] if marks else []
        seen = ("\n" if at in self._breaks else source[at] for at in self._origin)
        self.text = "".join(seen) if marks else source
        written = (source[start:end] for start, end in marks)
        self.addresses = " ".join(mark for mark in written if "=" in mark or "(" in mark)
        """Link targets and attributes, which are published too and so must be scored."""

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a stretch of `text` stands in the source."""
        return (self._origin[start], self._origin[end - 1] + 1) if self._origin else (start, end)

    def restore(self, edits: list[Edit]) -> list[Edit]:
        """Edits of the source. Marks stay where they are, and a pair that is left empty goes."""
        if not self._origin:
            return edits
        cells, rules = list(self._source), {}
        for edit in edits:
            places = [at for at in self._origin[edit.start : edit.end] if at not in self._breaks]
            for at in places:
                cells[at], rules[at] = "", edit.rule
            if places:
                cells[self._home_of(edit.replacement, places)] = edit.replacement
        for opener, closer in sorted(self._pairs, key=lambda pair: pair[1].end - pair[0].start):
            self._mend(opener, closer, cells, rules)
        return list(_as_edits(cells, rules))

    def _home_of(self, replacement: str, places: list[int]) -> int:
        """A capital goes to the word that now opens the sentence, and others to the first word."""
        if replacement.strip() == self._source[places[-1]].upper():
            return places[-1]
        return next((at for at in places if not self._source[at].isspace()), places[0])

    def _mend(self, opener: _Mark, closer: _Mark, cells: list[str], rules: dict[int, str]) -> None:
        inside = range(opener.end, closer.start)
        if not (rule := next((rules[at] for at in inside if at in rules), None)):
            return
        left = [at for at in inside if cells[at]]
        is_empty = not any(cells[at].strip() for at in left)
        for at in [*range(*opener), *range(*closer)] if is_empty else ():
            cells[at], rules[at] = "", rule
        if is_empty:
            return
        # Emphasis that opens or closes on a space is no emphasis, so the space moves outside.
        if cells[left[0]] == " " and left[0] > opener.end:
            cells[left[0]], rules[left[0]] = "", rule
            if opener.start and not cells[opener.start - 1]:
                cells[opener.start - 1] = " "
        if cells[left[-1]] == " " and left[-1] < closer.start - 1:
            cells[left[-1]], rules[left[-1]] = "", rule
            if closer.end < len(cells) and not cells[closer.end]:
                cells[closer.end] = " "

    def _find_marks(self, text: str) -> None:
        for pattern in _LINK, _SPOILER:
            self._pairs += [(_Mark(*m.span(1)), _Mark(*m.span(2))) for m in pattern.finditer(text)]
        text = self._without_marks(text)
        opened: dict[str, list[_Mark]] = defaultdict(list)
        for tag in _TAG.finditer(text):
            name, mark = (tag[2] or tag[4]).lower(), _Mark(*tag.span())
            if re.fullmatch(_BLOCK, name):
                self._breaks[mark.start] = mark
            elif not (tag[1] or tag[3]):
                opened[name].append(mark)
            elif opened[name]:
                self._pair(opened[name].pop(), mark)
        self._find_emphasis(self._without_marks(text))

    def _find_emphasis(self, text: str) -> None:
        opened: dict[str, _Mark] = {}
        line_ends = [end.start() for end in re.finditer("\n", text)]
        for run in _EMPHASIS.finditer(text):
            mark = _Mark(*run.span())
            before, after = text[mark.start - 1 : mark.start], text[mark.end : mark.end + 1]
            opener = opened.get(run[0])
            if opener and bisect_left(line_ends, opener.end) < bisect_left(line_ends, mark.start):
                opener = None
            if opener and before.strip() and not after.isalnum():
                self._pair(opened.pop(run[0]), mark)
            elif len(run[0]) <= 3 and after.strip() and not before.isalnum():
                opened[run[0]] = mark

    def _pair(self, opener: _Mark, closer: _Mark) -> None:
        # Each pair is mended by a walk over its inside, so deep nesting would cost too much.
        if closer.start - opener.end <= 2000:
            self._pairs.append((opener, closer))

    def _without_marks(self, text: str) -> str:
        cells = list(text)
        for start, end in [*(m for pair in self._pairs for m in pair), *self._breaks.values()]:
            cells[start:end] = "." * (end - start)
        return "".join(cells)


def _as_edits(cells: list[str], rules: dict[int, str]) -> Iterator[Edit]:
    """One edit for each run of changed characters."""
    start = None
    for at in sorted(rules):
        start = at if start is None else start
        if rules.get(at + 1) != rules[at]:
            said = "".join(cells[start : at + 1])
            yield Edit(start=start, end=at + 1, replacement=said, rule=rules[at])
            start = None
