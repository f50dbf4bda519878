"""`run`, `extract`, `classify` and `neutralize`: each joins an inbox, a stage and an outbox.

A stage's own package is imported only by the command that runs it.
"""

import io
import logging
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from unbarb.checkpoint import Checkpoint
from unbarb.cli.running import work
from unbarb.outputs import open_record, open_results, standard_output
from unbarb.outputs.files import JsonLinesFile
from unbarb_extractor.stage import Extractor
from unbarb_shared import wire
from unbarb_shared.errors import ConfigError
from unbarb_shared.records import Post, ScoredPost
from unbarb_shared.settings import Settings
from unbarb_shared.transports.local import IteratorInbox
from unbarb_shared.transports.pipe import read_records
from unbarb_shared.worker import Outbox, Stage

if TYPE_CHECKING:
    from unbarb.cli.service import Service


def run(inputs: list[str], settings: Settings) -> None:
    """All three stages in one process."""
    from unbarb.moderator import Moderator

    job = _Extraction(inputs, settings)
    outbox = open_results(settings, job.names, job.checkpoint.state.output_bytes)
    moderator = Moderator.from_settings(settings)
    job.run(moderator.flag if settings.scores_only else moderator.process, outbox)


def extract(inputs: list[str], settings: Settings) -> None:
    """The first stage."""
    settings.output = None  # `run`'s, from a shared file of options
    job = _Extraction(inputs, settings)
    if settings.kafka:
        service = _service("extract", settings)
        job.run(list, service.outbox("raw"), service)
    else:
        _stay_quiet(settings)
        job.run(list, standard_output(job.names))


def classify(settings: Settings) -> None:
    """The second stage."""
    from unbarb_classifier.models.model import load_model
    from unbarb_classifier.stage import Classify

    stage = Classify(load_model(settings.model, settings.model_options))
    if settings.kafka:
        service = _service("classify", settings)
        work(service.inbox("raw", Post), stage, service.outbox("scored"), settings, service)
    else:
        _stay_quiet(settings)
        work(_piped(Post, "unbarb extract FILE"), stage, standard_output(["-"]), settings)


def neutralize(settings: Settings) -> None:
    """The third stage."""
    from unbarb_classifier.models.model import load_model
    from unbarb_neutralizer.stage import Neutralize

    stage = Neutralize(load_model(settings.model, settings.model_options), settings.load_policy())
    if settings.kafka:
        service = _service("neutralize", settings)
        inbox = service.inbox("scored", ScoredPost)
        work(inbox, stage, service.outbox("moderated"), settings, service)
        return
    outbox = open_results(settings, ["-"])
    try:
        work(_piped(ScoredPost, "unbarb classify"), stage, outbox, settings)
    finally:
        if isinstance(outbox, JsonLinesFile):
            outbox.finish()


class _Extraction:
    """Feeds a stage from the inputs, and saves their cursors once a batch is delivered."""

    def __init__(self, inputs: list[str], settings: Settings) -> None:
        self._settings = settings
        self._extractor = Extractor(inputs, settings)
        self.names = [input.name for input in self._extractor.inputs]
        self.checkpoint = Checkpoint(self._extractor.inputs, settings)

    def run(self, stage: Stage[Post], outbox: Outbox, service: "Service | None" = None) -> None:
        file = outbox if isinstance(outbox, JsonLinesFile) else None
        record = open_record(self._settings, self.names, append=bool(self.checkpoint.state.cursors))

        def commit(posts: Sequence[Post]) -> None:
            if record:
                record.deliver(posts)
            self.checkpoint.save(Extractor.cursors(posts), file.size if file else 0)

        streams = self._extractor.streams(dict(self.checkpoint.state.cursors))
        inbox = IteratorInbox(*streams, on_commit=commit)
        live = any(input.live for input in self._extractor.inputs)
        ended = work(inbox, stage, outbox, self._settings, service, self._extractor.progress, live)
        # Writing a file again does no harm. Sending a feed again shows its deleted posts anew.
        if ended and file and not self.checkpoint.lasting:
            self.checkpoint.discard()
            file.finish()


def _stay_quiet(settings: Settings) -> None:
    """A pipeline's last stage speaks for it."""
    settings.quiet = True
    logging.disable(logging.INFO)


def _service(stage: str, settings: Settings) -> "Service":
    from unbarb.cli.service import Service

    return Service(stage, settings)


def _piped(kind: type[wire.P], earlier_stage: str) -> IteratorInbox[wire.P]:
    if sys.stdin.isatty():
        raise ConfigError(f"this stage reads a pipe: put '{earlier_stage} |' before it")
    # Not sys.stdin: a thread blocked on that would hang the interpreter's exit.
    return IteratorInbox(read_records(kind, io.BufferedReader(io.FileIO(0, closefd=False))))
