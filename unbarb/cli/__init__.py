"""The command line."""

import gc
import logging
import os
import sys

from unbarb.cli.commands import app
from unbarb_shared.errors import UnbarbError

_INTERRUPTED = 130


def main() -> None:
    """Run a command. Whatever a user can mend is one line on standard error."""
    sys.path.append(os.getcwd())  # for module:Class plugins; last, so it shadows nothing
    gc.set_threshold(50_000)  # a batch is thousands of live records, and none of them is garbage
    logging.basicConfig(format="%(message)s")
    for package in ("unbarb", "unbarb_shared", "unbarb_extractor", "unbarb_classifier"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app(prog_name="unbarb")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except (UnbarbError, OSError) as error:
        if os.environ.get("UNBARB_DEBUG"):
            raise
        from unbarb.sinks.terminal import printable

        if isinstance(error, OSError) and error.strerror:
            message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        else:
            message = str(error)
        logging.getLogger(__name__).error("unbarb: %s", printable(message))
        sys.exit(1)
