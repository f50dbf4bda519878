"""`tail`, `lag`, `dead` and `redrive`."""

import json
import sys

import typer

from unbarb.outputs import open_results
from unbarb_shared.settings import Settings
from unbarb_shared.transports.kafka import inspection
from unbarb_shared.transports.kafka.cluster import connect

_LAG_NAMES = {"redrive": "dead letters"}


def tail(settings: Settings, *, follow: bool, new_only: bool) -> None:
    """Print the sink, readably on a terminal."""
    settings.output = None
    outbox = open_results(settings, [])
    for result in inspection.results(
        connect(settings), follow=follow, last=0 if new_only else None
    ):
        outbox.deliver([result])


def lag(settings: Settings) -> None:
    """Print each stage's backlog."""
    waiting = {_LAG_NAMES.get(s, s): n for s, n in inspection.lags(connect(settings)).items()}
    table = "\n".join(f"{stage:<14}{count:>12,}" for stage, count in waiting.items())
    typer.echo(json.dumps(waiting) if settings.json_output else table)


def dead(settings: Settings) -> None:
    """Print the dead letters."""
    for letter in inspection.dead_letters(connect(settings)):
        typer.echo(json.dumps(letter))


def redrive(settings: Settings) -> None:
    """Send the dead letters back."""
    sent, stale = inspection.redrive(connect(settings))
    sys.stderr.write(f"Sent {sent:,} back; left {stale:,} whose posts have changed since.\n")
