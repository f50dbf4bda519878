"""Open the sinks that the options name, and deliver to all of them as one."""

import inspect
import threading
from collections import OrderedDict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unbarb.sinks.files import JsonLinesFile
from unbarb.sinks.options import SinkOptions
from unbarb.sinks.stdout import JsonLinesStdout
from unbarb.sinks.terminal import TerminalSink
from unbarb_shared.errors import ConfigError, SinkError
from unbarb_shared.plugins import Sink, find_plugin, load_plugin, naming_the_plugin, plugin_name
from unbarb_shared.records import Result, numbered
from unbarb_shared.worker.loop import Caller

if TYPE_CHECKING:
    from unbarb.review.queue import ReviewQueue

OUTPUT = "output"
"""The key of `--output` among a run's sinks. The key of a `--sink` is its spec."""
WEBHOOK = "webhook"

_DELETIONS_REMEMBERED = 20_000


class Sinks:
    """A batch is delivered once every sink has it. If one fails, all may get the batch again."""

    def __init__(
        self,
        sinks: Mapping[str, Sink],
        *,
        with_text: bool = False,
        review: "ReviewQueue | None" = None,
    ) -> None:
        self.review = review
        self.one_at_a_time = threading.Lock()
        self.keys = list(sinks)
        self.appends = False
        self._sinks = sinks
        self._with_text = with_text
        self.files = {key: sink for key, sink in sinks.items() if isinstance(sink, JsonLinesFile)}
        """The sinks that a resumed run cuts back to its checkpoint, so that no row is doubled."""
        self.are_all_files = len(self.files) == len(sinks)
        self.printers = [
            key for key, sink in sinks.items() if isinstance(sink, TerminalSink | JsonLinesStdout)
        ]
        self.prints = bool(self.printers)
        self._deleted: OrderedDict[tuple[str, str], None] = OrderedDict()

    def deliver(self, results: Sequence[Result]) -> None:
        """Hand the batch to the review queue, and then to each sink in turn."""
        self.publish(results)

    def publish(self, results: Sequence[Result], first_sequence: int = 0) -> Sequence[Result]:
        """Deliver, and return the batch as the sinks got it: with moderators' decisions applied."""
        with self.one_at_a_time:
            if self.review:
                from unbarb.review.outcomes import keeping_deleted

                results = keeping_deleted(self.review.database, self.review.admit(results))
            outgoing = numbered(results, first_sequence) if first_sequence else results
            for key in self._sinks:
                self.hand_to(key, outgoing)
            if self.review:
                self._deleted.update(((r.source, r.id), None) for r in results if r.is_deletion)
                while len(self._deleted) > _DELETIONS_REMEMBERED:
                    self._deleted.popitem(last=False)
        return results

    def hand_to(self, key: str, results: Sequence[Result]) -> None:
        """Deliver to one sink, and not to the review queue."""
        sink = self._sinks[key]
        gets_text = self._with_text or getattr(sink, "takes_text", False)
        with naming_the_plugin("sink", key, SinkError):
            sink.deliver(results if gets_text else [r.without_text() for r in results])
        for result in results:
            if result.decided_at:  # its id is in use again, so its next deletion is news
                self._deleted.pop((result.source, result.id), None)

    def has_had(self, outcome: Result) -> bool:
        """Whether this, from the review queue's log, is a deletion that came through here."""
        return outcome.is_deletion and (outcome.source, outcome.id) in self._deleted

    def standing(self, posts: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Result]:
        """By source and id, what moderators' decisions leave these posts with, if anything."""
        if not self.review:
            return {}
        from unbarb.review.outcomes import standing

        found = standing(self.review.database, posts)
        return {(result.source, result.id): result for result in found if not self.has_had(result)}

    def work_for(self, caller: Caller) -> None:
        """Tell the webhook whose batches it gets."""
        if webhook := self._sinks.get(WEBHOOK):
            webhook.caller = caller  # type: ignore[attr-defined]

    def close(self) -> None:
        """Close every sink, even if one of them fails."""
        with ExitStack() as closing:
            if self.review:
                closing.callback(self.review.close)
            for key, sink in self._sinks.items():
                closing.callback(_close, key, sink)

    def record_provenance(self, provenance: str) -> None:
        """Say, as JSON, what makes the results."""
        for file in self.files.values():
            file.provenance = provenance

    def append_to_files(self) -> None:
        """For a worker on Kafka, which is never given a committed batch again."""
        self.appends = True
        for file in self.files.values():
            file.keep_whole_lines()

    def finish(self) -> None:
        """No later run will go on with these files."""
        for file in self.files.values():
            file.finish()


def open_sinks(
    options: SinkOptions, inputs: Sequence[str], *, or_stdout: bool = True, on_kafka: bool = False
) -> Sinks:
    """`inputs` are the files that no sink may overwrite. No file is written before a result."""
    specs = {spec: spec for spec in options.sink}
    if options.output:
        specs[OUTPUT] = "stdout" if str(options.output) == "-" else f"file:{options.output}"
    if or_stdout and not (specs or options.webhook):
        specs[OUTPUT] = "stdout"
    offered = {**options.sink_options, "options": options, "inputs": inputs}
    taken = {key: _taken_by(spec, offered) for key, spec in specs.items()}
    if options.sink and (unused := set(options.sink_options).difference(*taken.values())):
        raise ConfigError(f"no sink takes the option '{min(unused)}'")
    paths = [path.resolve() for path in options.files()]
    paths += [Path(options.review).resolve()] if options.review else []
    if len(set(paths)) < len(paths):
        raise ConfigError("two sinks write to one file: give each its own")
    opened = {key: _open(spec, taken[key]) for key, spec in specs.items()}
    if options.webhook:
        opened[WEBHOOK] = _open_webhook(options, inputs, on_kafka)
    return Sinks(opened, with_text=options.sink_text, review=_open_queue(options))


def open_service_sinks(
    options: SinkOptions, inputs: Sequence[str], *, on_kafka: bool = False
) -> Sinks | None:
    """For a process whose results have somewhere to go already. None if it has no sink.

    It leaves out `output`, which a shared file of options may set for `run`.
    """
    if not (options.sink or options.review or options.webhook):
        return None
    options = options.model_copy(update={"output": None})
    sinks = open_sinks(options, inputs, or_stdout=False, on_kafka=on_kafka)
    sinks.append_to_files()
    return sinks


def _open_webhook(options: SinkOptions, inputs: Sequence[str], on_kafka: bool) -> Sink:
    from unbarb.sinks.webhook.direct import DirectWebhook
    from unbarb.sinks.webhook.queued import QueuedWebhook

    return DirectWebhook(options) if on_kafka else QueuedWebhook(options, inputs)


def _open_queue(options: SinkOptions) -> "ReviewQueue | None":
    if not options.review:
        return None
    from unbarb.review.queue import ReviewQueue  # SQLAlchemy is slow to import

    return ReviewQueue(options.review, days=options.review_days, with_meta=options.sink_text)


def _taken_by(spec: str, offered: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments that a sink's constructor names."""
    parameters = inspect.signature(find_plugin("sink", spec)[0]).parameters
    return {name: value for name, value in offered.items() if name in parameters}


def _open(spec: str, keywords: Mapping[str, Any]) -> Sink:
    with naming_the_plugin("sink", spec, SinkError):
        sink = load_plugin("sink", spec, keywords)
    if not isinstance(sink, Sink):
        raise ConfigError(f"sink '{plugin_name(spec)}' needs deliver(results) and close()")
    return sink


def _close(key: str, sink: Sink) -> None:
    with naming_the_plugin("sink", key, SinkError):
        sink.close()
