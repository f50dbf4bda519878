"""An explanation, for a person to read."""

from collections.abc import Sequence
from typing import Any

from rich.table import Table
from rich.text import Text

from unbarb.sinks.terminal import plain_console, printable
from unbarb_shared.records import Result

_WORTH_NAMING = 0.05
_WORDS_NAMED = 6
_SHADES = "·░▒▓█"


def show_explanation(result: Result, explanation: dict[str, Any]) -> None:
    """For each label that decided the action, or else the highest: its words, strongest first."""
    scores = {label: score for label, score in (result.scores or {}).items() if score is not None}
    labels = [label for label in result.labels if label in scores]
    table = Table.grid(padding=(0, 2))
    for label in labels or [max(scores, key=scores.__getitem__)]:
        shares = [
            (w["shares"][label], w["word"]) for w in explanation["words"] if label in w["shares"]
        ]
        named = [
            Text.assemble((printable(word), "red" if share > 0 else "green"), f" {share:+.2f}")
            for share, word in sorted(shares, key=lambda pair: -abs(pair[0]))[:_WORDS_NAMED]
            if abs(share) >= _WORTH_NAMING
        ]
        table.add_row(Text(printable(label)), Text("  ").join(named) or "no word stands out")
    console = plain_console()
    console.print("\n[bold]What each word adds to the score[/]", table)
    if attention := explanation.get("attention"):
        importance = attention["head_importance"]
        title = f"\nImportance of each head for {printable(attention['label'])}"
        layers = [f"layer {number}" for number in range(len(importance))]
        console.print(Text(title, "bold"), _heat_map(layers, importance))
        tokens = [printable(token) for token in attention["tokens"]]
        for head in attention["maps"]:
            title = f"\nLayer {head['layer']}, head {head['head']}: where each token looks"
            console.print(Text(title, "bold"), _heat_map(tokens, head["weights"], tokens))


def _heat_map(
    names: Sequence[str], rows: Sequence[Sequence[float]], columns: Sequence[str] = ()
) -> Table:
    """Each row is shaded against its own highest cell, which is named after it."""
    table = Table.grid(padding=(0, 2))
    width = 2 if len(rows[0]) <= 24 else 1
    for name, row in zip(names, rows, strict=True):
        peak = max(row) or 1
        cells = "".join(_SHADES[round(cell / peak * (len(_SHADES) - 1))] * width for cell in row)
        highest = row.index(max(row))
        top = columns[highest] if columns else f"head {highest}"
        table.add_row(Text(name), Text(cells, "cyan"), Text(f"{top} {max(row):.2f}", "dim"))
    return table
