"""Open the sinks that the options name, and deliver to all of them as one."""

import inspect
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from unbarb.sinks.files import JsonLinesFile
from unbarb.sinks.options import SinkOptions
from unbarb.sinks.stdout import JsonLinesStdout
from unbarb.sinks.terminal import TerminalSink
from unbarb_shared.errors import ConfigError, SinkError
from unbarb_shared.plugins import Sink, find_plugin, load_plugin, naming_the_plugin, plugin_name
from unbarb_shared.records import Result

OUTPUT = "output"
"""The key of `--output` among a run's sinks. Any other sink's key is its spec."""


class Sinks:
    """A batch is delivered once every sink has it. If one fails, all may get the batch again."""

    def __init__(self, sinks: Mapping[str, Sink], *, with_text: bool = False) -> None:
        self._sinks = sinks
        self._with_text = with_text
        self.files = {key: sink for key, sink in sinks.items() if isinstance(sink, JsonLinesFile)}
        """The sinks that a resumed run cuts back to its checkpoint, so that no row is doubled."""
        self.prints = any(isinstance(s, TerminalSink | JsonLinesStdout) for s in sinks.values())

    def deliver(self, results: Sequence[Result]) -> None:
        """Hand the batch to each sink in turn."""
        for key, sink in self._sinks.items():
            gets_text = self._with_text or getattr(sink, "takes_text", False)
            with naming_the_plugin("sink", key, SinkError):
                sink.deliver(results if gets_text else [r.without_text() for r in results])

    def close(self) -> None:
        """Close every sink, even if one of them fails."""
        with ExitStack() as closing:
            for key, sink in self._sinks.items():
                closing.callback(_close, key, sink)

    def record_provenance(self, provenance: str) -> None:
        """Say, as JSON, what makes the results."""
        for file in self.files.values():
            file.provenance = provenance

    def append_to_files(self) -> None:
        """For a worker on Kafka, which is never given a committed batch again."""
        for file in self.files.values():
            file.keep_whole_lines()

    def finish(self) -> None:
        """No later run will go on with these files."""
        for file in self.files.values():
            file.finish()


def open_sinks(options: SinkOptions, inputs: Sequence[str]) -> Sinks:
    """`inputs` are the files that no sink may overwrite. No file is written before a result."""
    specs = {spec: spec for spec in options.sink}
    if options.output:
        specs[OUTPUT] = "stdout" if str(options.output) == "-" else f"file:{options.output}"
    specs = specs or {OUTPUT: "stdout"}
    offered = {**options.sink_options, "options": options, "inputs": inputs}
    taken = {key: _taken_by(spec, offered) for key, spec in specs.items()}
    if options.sink and (unused := set(options.sink_options).difference(*taken.values())):
        raise ConfigError(f"no sink takes the option '{min(unused)}'")
    paths = [path.resolve() for path in options.files()]
    if len(set(paths)) < len(paths):
        raise ConfigError("two sinks write to one file: give each its own")
    opened = {key: _open(spec, taken[key]) for key, spec in specs.items()}
    return Sinks(opened, with_text=options.sink_text)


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
