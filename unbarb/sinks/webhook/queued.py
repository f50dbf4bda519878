"""The webhook of `run` and the server, which go on working while the receiver is slow or down."""

import hashlib
import logging
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from unbarb.sinks.options import SinkOptions
from unbarb.sinks.paths import check_writable
from unbarb.sinks.webhook.backlog import Backlog
from unbarb.sinks.webhook.courier import Courier, first_of_each_post
from unbarb_shared.errors import ConfigError, SinkError
from unbarb_shared.records import Result
from unbarb_shared.worker.loop import Caller

logger = logging.getLogger(__name__)

_IDLE_SECONDS = 0.5
_POLL_SECONDS = 0.05
_PARTING_SECONDS = 3


class QueuedWebhook:
    """A result is delivered once it is in the backlog, from which a thread sends it."""

    takes_text = True  # it drops the fields as it encodes, so that messages lack their keys too

    def __init__(self, options: SinkOptions, inputs: Sequence[str]) -> None:
        self.caller: Caller | None = None
        self._courier = Courier(options, blames_crashes=True)
        self._with_text = options.sink_text
        path = options.webhook_backlog or _usual_backlog(options.webhook or "")
        check_writable(path, inputs)
        self._backlog = Backlog(path)
        self._backlog.erase_deleted()
        self._backlog.retry_refused()
        self._first = self._backlog.next_sequence()
        self._arrived, self._closing = threading.Event(), threading.Event()
        self._sender = threading.Thread(target=self._take_turn, daemon=True)
        self._sender.start()

    def deliver(self, results: Sequence[Result]) -> None:
        """Return once the results are on disk."""
        if results:
            self._backlog.add(results, with_text=self._with_text)
            self._arrived.set()

    def close(self) -> None:
        """A run that reached its end waits for the receiver. Any other leaves the backlog."""
        ours = range(self._first, self._backlog.next_sequence())
        try:
            self._wait_until_sent(ours.stop)
        finally:
            self._closing.set()
            self._arrived.set()
            self._sender.join()
            self._backlog.erase_deleted()
            waiting, of_ours = self._backlog.count(range(ours.stop)), self._backlog.count(ours)
            self._courier.close()
            self._backlog.close()
        where = f"in {self._backlog.path}, for the next start with this webhook"
        if (of_ours or self._courier.refuses_all) and self._may_wait():
            problem = self._courier.refuses_all or "refusals"
            raise SinkError(f"the webhook gave {problem}. Unsent results: {waiting:,}, {where}")
        if waiting:
            logger.warning("Unsent results: %s, %s", f"{waiting:,}", where)

    def _wait_until_sent(self, before: int) -> None:
        deadline = time.monotonic() + _PARTING_SECONDS
        while self._backlog.has_untried(before) and not self._courier.refuses_all:
            if not self._sender.is_alive():
                raise SinkError("the webhook's sender has failed")
            if not self._may_wait():
                if time.monotonic() > deadline:
                    break
                time.sleep(_POLL_SECONDS)

    def _may_wait(self) -> bool:
        """Wait a moment, unless the process is stopping or has failed."""
        return bool(self.caller and not sys.exception() and self.caller.pause(_POLL_SECONDS))

    def _take_turn(self) -> None:
        """Of the processes that share a backlog only one sends, which keeps each post's order."""
        turn = FileLock(f"{self._backlog.path.resolve()}.lock", blocking=False)
        while not self._closing.is_set():
            try:
                with turn:
                    while not self._closing.is_set():
                        self._send_due()
            except Timeout:
                self._closing.wait(_IDLE_SECONDS)
            except SinkError as error:
                logger.error("%s", error)
                self._closing.wait(_PARTING_SECONDS)

    def _send_due(self) -> None:
        self._arrived.clear()
        parcels = first_of_each_post(self._backlog.due())
        if not parcels:
            self._arrived.wait(_IDLE_SECONDS)
        for outcome in self._courier.send(parcels):
            self._backlog.settle(outcome.accepted, outcome.refused)
            for parcel, reason in outcome.refused.items():
                logger.error("post %s: %s; it stays in %s", parcel.post, reason, self._backlog.path)
            if self._closing.wait(outcome.pause):
                return
            # What was deleted during an outage is not shown for a moment when that ends.
            erased = self._backlog.erase_deleted() if outcome.pause else ()
            if any(parcel.sequence in erased for parcel in parcels):
                return


def _usual_backlog(url: str) -> Path:
    try:
        folder = platformdirs.user_state_path("unbarb", ensure_exists=True)
    except OSError as error:
        problem = f"cannot make {error.filename} ({error.strerror})"
        raise ConfigError(f"{problem}: name a file with --webhook-backlog") from None
    return folder / f"webhook-{hashlib.sha256(url.encode()).hexdigest()[:16]}.db"
