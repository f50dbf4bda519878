"""`tail`, `lag`, `dead` and `redrive`."""

import json
import sys

import typer

from unbarb.cli.options import LagOptions, TailOptions, TopicOptions
from unbarb.sinks.stdout import open_stdout
from unbarb_shared.transports.kafka import dead_letters, inspection
from unbarb_shared.transports.kafka.cluster import connect

_LAG_NAMES = {"redrive": "dead letters"}


def tail(options: TailOptions, *, follow: bool, new_only: bool) -> None:
    """Print the sink, readably on a terminal."""
    stdout = open_stdout(options=options)
    for result in inspection.results(connect(options), follow=follow, last=0 if new_only else None):
        stdout.deliver([result])


def lag(options: LagOptions) -> None:
    """Print each stage's backlog."""
    waiting = {_LAG_NAMES.get(s, s): n for s, n in inspection.lags(connect(options)).items()}
    table = "\n".join(f"{stage:<14}{count:>12,}" for stage, count in waiting.items())
    typer.echo(json.dumps(waiting) if options.json_output else table)


def dead(options: TopicOptions) -> None:
    """Print the dead letters."""
    for letter in inspection.letters(connect(options)):
        typer.echo(json.dumps(letter))


def redrive(options: TopicOptions) -> None:
    """Send the dead letters back."""
    sent, stale = dead_letters.redrive(connect(options))
    sys.stderr.write(f"Sent {sent:,} back; left {stale:,} whose posts have changed since.\n")
