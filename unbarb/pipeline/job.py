"""A run over inputs: it feeds a worker, and saves its position after each delivery."""

from collections.abc import Sequence
from pathlib import Path

from unbarb.pipeline.checkpoint import Checkpoint
from unbarb.pipeline.options import JobOptions
from unbarb.sinks.files import JsonLinesFile
from unbarb.sinks.group import Sinks
from unbarb.sinks.paths import refuse_to_overwrite
from unbarb_extractor.stage import Extractor
from unbarb_shared.errors import ConfigError
from unbarb_shared.records import Post
from unbarb_shared.transports.local import IteratorInbox


class Job:
    """The state file lies beside `output`, if there is one."""

    def __init__(self, inputs: list[str], options: JobOptions, output: Path | None = None) -> None:
        self._options = options
        self._output = output
        self._extractor = extractor = Extractor(inputs, options)
        self._checkpoint = Checkpoint(extractor.inputs, options, output)
        self.names = [input.name for input in extractor.inputs]
        self.is_live = any(input.live for input in extractor.inputs)
        self.progress = extractor.progress

    def inbox(self, sinks: Sinks | None = None) -> IteratorInbox[Post]:
        """The posts after the checkpoint. The sinks' files go on from the same point."""
        state, files = self._checkpoint.state, sinks.files if sinks else {}
        for key, file in files.items():
            file.keep(state.file_sizes.get(key, 0))
        recording = self._open_recording([file.path for file in files.values()])

        def commit(posts: Sequence[Post]) -> None:
            # The worker has delivered the batch. The position comes last, so a crash loses nothing.
            if recording:
                recording.deliver(posts)
            sizes = {key: file.size for key, file in files.items()}
            self._checkpoint.save(Extractor.cursors(posts), sizes)

        return IteratorInbox(*self._extractor.streams(dict(state.cursors)), on_commit=commit)

    def finish(self, sinks: Sinks) -> None:
        """Call once the inputs have ended."""
        # Writing a file again does no harm. Sending a feed again shows its deleted posts anew.
        if sinks.files and not self.is_live:
            self._checkpoint.discard()
            sinks.finish()

    def _open_recording(self, outputs: list[Path]) -> JsonLinesFile | None:
        path = self._options.record
        if path is None:
            return None
        refuse_to_overwrite(path, self.names)
        if any(path.resolve() == output.resolve() for output in [*outputs, self._output] if output):
            raise ConfigError("--record and --output must be different files")
        recording = JsonLinesFile(path)
        if self._checkpoint.state.cursors:
            recording.keep_whole_lines()
        return recording
