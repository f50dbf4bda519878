"""A run over inputs: it feeds a worker, and saves its position after each delivery."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from unbarb.pipeline.checkpoint import Bookmark, Checkpoint
from unbarb.pipeline.options import JobOptions
from unbarb.pipeline.own_files import holds_results, is_left_by_a_run
from unbarb.pipeline.provenance import Provenance
from unbarb.sinks.files import JsonLinesFile
from unbarb.sinks.group import Sinks
from unbarb.sinks.options import SinkOptions
from unbarb.sinks.paths import refuse_to_overwrite
from unbarb_extractor.stage import Extractor
from unbarb_shared.errors import ConfigError, InputError
from unbarb_shared.records import Post
from unbarb_shared.transports.local import IteratorInbox
from unbarb_shared.transports.options import KafkaOptions

T = TypeVar("T")
Chosen = TypeVar("Chosen", bound=JobOptions)


class Job:
    """The state file lies beside `output`, if there is one. See `Checkpoint` for `destination`."""

    def __init__(
        self,
        inputs: list[str],
        options: JobOptions,
        output: Path | None = None,
        destination: str = "",
    ) -> None:
        options = with_distinct_ids(options)
        self._options = options
        self._outputs = options.files() if isinstance(options, SinkOptions) else []
        written = list({path.resolve() for path in self._outputs})
        written += [path.resolve() for path in (options.state, options.record) if path]
        if len(set(written)) < len(written):
            raise ConfigError("--output, --record and --state must be different files")
        # The results of `run d -o d/out.jsonl` are no input of the run that resumes it.
        own = [path for path in written if not path.exists() or is_left_by_a_run(path)]
        self._extractor = extractor = Extractor(inputs, options, leave_out=own)
        self._checkpoint = Checkpoint(extractor.inputs, options, output, destination)
        self.names = [input.name for input in extractor.inputs]
        self.is_live = any(input.live for input in extractor.inputs)
        self.resumes = bool(self._checkpoint.state.cursors)
        self.progress = extractor.progress

    def judge_by(self, provenance: Provenance, sinks: Sinks) -> None:
        """Say what makes the results. A resumed file must go on as it began."""
        provenance = provenance.model_copy(update={"seed": self._options.seed})
        self._checkpoint.judge_by(provenance)
        sinks.record_provenance(provenance.model_dump_json())

    def keep_position_at(self, open_bookmark: Callable[[str], Bookmark]) -> None:
        """Call before `inbox`. A recording must be whole, so that starts over as ever."""
        if not self._options.record:
            self._checkpoint.keep_at_destination(open_bookmark)

    def inbox(self, sinks: Sinks | None = None) -> IteratorInbox[Post]:
        """The posts after the checkpoint. The sinks' files go on from the same point."""
        state, files = self._checkpoint.state, sinks.files if sinks else {}
        for key, file in files.items():
            file.keep(state.file_sizes.get(key, 0))
        recording = self._open_recording()

        def commit(posts: Sequence[Post]) -> None:
            # The worker has delivered the batch. The position comes last, so a crash loses nothing.
            if recording:
                recording.deliver(posts)
            self.save(sinks, posts)

        finite, *live = self._extractor.streams(dict(state.cursors), dict(state.finished))
        if self.names == ["-"]:
            results = [path for path in self._outputs if path.is_file() and holds_results(path)]
            finite = sparing(results, finite)
        may_repeat = self._checkpoint.is_kept and not (sinks and sinks.are_all_files)
        return IteratorInbox(finite, *live, on_commit=commit, may_repeat=may_repeat)

    def save(self, sinks: Sinks | None, posts: Sequence[Post] = ()) -> None:
        """A resumed run goes on after these posts, and keeps all that the files now hold."""
        sizes = {key: file.size for key, file in sinks.files.items()} if sinks else {}
        self._checkpoint.save(Extractor.cursors(posts), sizes)

    def finish(self, sinks: Sinks | None = None) -> None:
        """Call once the inputs have ended."""
        self._checkpoint.discard_bookmark()
        # Writing a file again does no harm. Sending a feed again shows its deleted posts anew.
        if sinks and sinks.files and not self.is_live:
            self._checkpoint.discard()
            sinks.finish()

    def _open_recording(self) -> JsonLinesFile | None:
        path = self._options.record
        if path is None:
            return None
        refuse_to_overwrite(path, self.names)
        recording = JsonLinesFile(path)
        if self._checkpoint.state.cursors:
            recording.keep_whole_lines()
        return recording


def with_distinct_ids(options: Chosen) -> Chosen:
    """Without them, row 1 of tomorrow's file or pipe would be an edit of row 1 of today's."""
    is_kept = isinstance(options, KafkaOptions) and bool(options.kafka)
    if isinstance(options, SinkOptions):
        has_topic = any(sink.startswith("topic") for sink in options.sink)
        is_kept = has_topic or bool(options.review or options.webhook)
    return options.model_copy(update={"distinct_ids": True}) if is_kept else options


def sparing(outputs: Sequence[Path], piped: Iterable[T]) -> Iterator[T]:
    """A pipe that brings nothing may come from a command that failed, so it replaces no file."""
    is_empty = True
    for record in piped:
        is_empty = False
        yield record
    for path in outputs if is_empty else ():
        if path.is_file() and path.stat().st_size:
            raise InputError(f"standard input held no posts, so {path} was left as it was")
