"""Standard output as a sink."""

import sys
from collections.abc import Sequence

from unbarb.sinks.options import StdoutOptions
from unbarb.sinks.paths import refuse_to_overwrite
from unbarb.sinks.terminal import TerminalSink
from unbarb_shared.plugins import Sink
from unbarb_shared.transports.pipe import PipeOutbox


class JsonLinesStdout(PipeOutbox):
    """JSON Lines on standard output, which `>>` may have pointed at an input."""

    takes_text = True

    def __init__(self, inputs: Sequence[str]) -> None:
        refuse_to_overwrite(sys.stdout.fileno(), inputs)
        super().__init__(sys.stdout.buffer)


def open_stdout(*, options: StdoutOptions, inputs: Sequence[str] = ()) -> Sink:
    """The readable view on a terminal and JSON Lines elsewhere, unless the options choose."""
    readable = options.pretty or (sys.stdout.isatty() and not options.json_output)
    return TerminalSink() if readable else JsonLinesStdout(inputs)
