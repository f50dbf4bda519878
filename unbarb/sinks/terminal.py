"""Results for a person to read."""

import re
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from unbarb_shared.records import Action, Result, Review

_COLOURS = {
    Action.PASSED: "green",
    Action.REWRITTEN: "yellow",
    Action.WITHHELD: "red",
    Action.UNSUPPORTED: "blue",
    Action.SKIPPED: "dim",
    Action.ERROR: "magenta",
}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BAR_WIDTH = 20
_MARGIN = 12


def printable(text: str) -> str:
    """`text` at the same length, with nothing that a terminal would obey."""
    return _CONTROL.sub(lambda char: " " if char[0].isspace() else "\ufffd", text)


class TerminalSink:
    """Each post, with its rewrite below it."""

    takes_text = True

    def __init__(self) -> None:
        self._console = plain_console()

    def deliver(self, results: Sequence[Result]) -> None:
        """Print every result but the deletions."""
        lines = [line for result in results if result.op == "post" for line in _lines(result)]
        if lines:
            self._console.print(Text("\n").join(lines), soft_wrap=True)

    def close(self) -> None:
        """Standard output stays open."""


def show_verdict(result: Result) -> None:
    """One result, with a bar for each score."""
    console = plain_console()
    console.print(Text("\n").join(_lines(result)), soft_wrap=True)
    if result.advice:
        console.print(Text(" " * _MARGIN + result.advice, style="italic"), soft_wrap=True)
    if result.scores:
        table = Table.grid(padding=(0, 2))
        for label, score in result.scores.items():
            bar = Text("█" * round((score or 0) * _BAR_WIDTH), style="cyan")
            table.add_row(Text(printable(label)), "-" if score is None else f"{score:.2f}", bar)
        console.print()
        console.print(table)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1, but a reader that has seen enough is no failure."""
        self.quiet = True
        raise BrokenPipeError


def plain_console() -> Console:
    """Standard output, with no colours but those asked for."""
    console = _Console(highlight=False)
    if reconfigure := getattr(console.file, "reconfigure", None):
        reconfigure(errors="replace")  # an emoji must not end a run on a legacy terminal
    return console


def _lines(result: Result) -> list[Text]:
    label = (result.action.ljust(_MARGIN), _COLOURS[result.action])
    if result.text is None:  # the sink leaves it out
        shown = _rewrite(result) if result.output else Text(printable(result.reason or ""), "dim")
        return [Text.assemble(label, shown)]
    original = Text(printable(result.text))
    for start, end in [(edit.start, edit.end) for edit in result.edits] or result.spans:
        original.stylize("red", start, end)
    lines = [Text.assemble(label, original)]
    if result.action is Action.REWRITTEN:
        lines.append(Text.assemble(("→ ".rjust(_MARGIN), "yellow"), _rewrite(result)))
    elif result.reason and original:
        lines.append(Text(" " * _MARGIN + printable(result.reason), style="dim"))
    elif result.reason:
        lines[0].append(printable(result.reason), style="dim")
    if result.review is Review.SELF_HARM:
        lines.append(Text(" " * _MARGIN + "raised for review: self_harm", style="magenta"))
    if result.decision:
        lines.append(Text(" " * _MARGIN + f"a moderator's decision: {result.decision}", "magenta"))
    return lines


def _rewrite(result: Result) -> Text:
    rewrite, shift = Text(printable(result.output or "")), 0
    for edit in result.edits:
        rewrite.stylize(
            "bold green", edit.start + shift, edit.start + shift + len(edit.replacement)
        )
        shift += len(edit.replacement) - (edit.end - edit.start)
    return rewrite
