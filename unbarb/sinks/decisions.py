"""Carry moderators' decisions from the review queue's log out to a process's sinks."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from unbarb.review.outcomes import LogReader, log_end
from unbarb.sinks.group import WEBHOOK, Sinks
from unbarb.sinks.options import SinkOptions
from unbarb_shared.errors import UnbarbError
from unbarb_shared.records import Result

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 5
_STOP_SECONDS = 5


class DecisionCarrier:
    """Each sink has its own place in the log, so it also gets what was decided while it was away.

    `on_delivery` is called before that place is saved.
    """

    def __init__(
        self, sinks: Sinks, options: SinkOptions, on_delivery: Callable[[], None] = lambda: None
    ) -> None:
        assert sinks.review
        self._sinks, self._database = sinks, sinks.review.database
        self._on_delivery = on_delivery
        self._readers = {key: self._reader(key, options) for key in sinks.keys}

    def carry(self) -> None:
        """Deliver whatever has been decided since the last call."""
        end = log_end(self._database)
        for key, reader in self._readers.items():
            if reader.position < end:
                with self._sinks.one_at_a_time:
                    reader.read(partial(self._deliver, key), holding_writers=True)

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Keep carrying, through any failure of a sink or the database."""
        stopping = threading.Event()

        def keep_carrying() -> None:
            is_last, seconds = False, 0.0
            while not is_last:
                is_last, seconds = stopping.wait(seconds), _POLL_SECONDS
                try:
                    self.carry()
                except (UnbarbError, OSError) as error:
                    logger.error("decisions have yet to reach the sinks: %s", error)
                    seconds = _RETRY_SECONDS

        thread = threading.Thread(target=keep_carrying, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join(_STOP_SECONDS)

    def _deliver(self, key: str, results: Sequence[Result]) -> None:
        if news := [result for result in results if not self._sinks.has_had(result)]:
            self._sinks.hand_to(key, news)
            self._on_delivery()

    def _reader(self, key: str, options: SinkOptions) -> LogReader:
        """Output that starts empty needs no earlier decision: its posts come with them applied."""
        if key in self._sinks.printers:
            return LogReader(self._database, None, from_the_end=True)
        if file := self._sinks.files.get(key):
            is_new = not (file.size or self._sinks.appends)
            return LogReader(self._database, str(file.output.resolve()), from_the_end=is_new)
        if key == WEBHOOK:
            return LogReader(self._database, options.webhook)
        where = options.model_dump_json(include={"sink_options", "topic_prefix", "topic_options"})
        return LogReader(self._database, key + where)
