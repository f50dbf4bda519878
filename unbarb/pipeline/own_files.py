"""Tell the files that a run wrote from the user's own."""

from itertools import islice
from pathlib import Path

from unbarb.pipeline.checkpoint import holds_state
from unbarb_extractor.files import FileSource
from unbarb_shared.errors import InputError


def holds_results(name: str | Path) -> bool:
    """Whether a file is a run's output."""
    try:
        with FileSource(name, text_column="action").rows() as rows:
            return any({"schema_version", "flagged"} <= r.fields.keys() for r in islice(rows, 5))
    except InputError:
        return False


def is_left_by_a_run(path: Path) -> bool:
    """Whether a file exists, and holds nothing but what a run can write again."""
    return path.is_file() and (holds_state(path) or holds_results(path))
