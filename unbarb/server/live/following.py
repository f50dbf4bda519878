"""Fill the live feed from the inputs, or from the sink topic."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from unbarb.pipeline.assembly import Pipeline
from unbarb.server.errors import safe_description
from unbarb.server.live.feed import LiveFeed
from unbarb.server.live.shelves import RESULTS_A_KIND
from unbarb.server.options import FeedOptions
from unbarb.sinks.group import Sinks
from unbarb_extractor.stage import Extractor
from unbarb_shared.errors import ConfigError
from unbarb_shared.records import Result
from unbarb_shared.transports.local import IteratorInbox
from unbarb_shared.worker.loop import Worker

logger = logging.getLogger(__name__)

_BATCH_SIZE = 128
_STOP_SECONDS = 2


class _Outlet:
    """The inputs' results go to the server's sinks, and then to the page."""

    def __init__(self, feed: LiveFeed, sinks: Sinks | None) -> None:
        self._feed = feed
        self._sinks = sinks

    def deliver(self, results: Sequence[Result]) -> None:
        self._feed.deliver(self._sinks.publish(results) if self._sinks else results)

    def close(self) -> None:
        """Requests still need the sinks when the inputs have ended."""


@contextmanager
def following(
    inputs: list[str], pipeline: Pipeline, options: FeedOptions, sinks: Sinks | None
) -> Iterator[LiveFeed | None]:
    """A feed that fills in the background, if there are inputs or a cluster to follow."""
    if inputs and options.kafka:
        raise ConfigError("the live page follows either INPUT or --kafka, not both")
    feed = LiveFeed()
    if inputs:
        inbox = IteratorInbox(*Extractor(inputs, options).streams({}))
        small_batches = options.model_copy(update={"batch_size": _BATCH_SIZE})
        worker = Worker(inbox, pipeline.both_stages, _Outlet(feed, sinks), small_batches)
        thread = _in_background(feed, worker.run)
        try:
            yield feed
        finally:  # exiting while a thread is inside the model's runtime can abort the process
            worker.stopping.set()
            thread.join(_STOP_SECONDS)
    elif options.kafka:
        _in_background(feed, _copying_the_sink(feed, options))
        yield feed
    else:
        yield None


def _copying_the_sink(feed: LiveFeed, options: FeedOptions) -> Callable[[], None]:
    from unbarb_shared.transports.kafka.cluster import connect
    from unbarb_shared.transports.kafka.inspection import results

    sink = results(connect(options, create_topics=True), follow=True, last=RESULTS_A_KIND)

    def copy() -> None:
        for result in sink:
            feed.deliver([result])

    return copy


def _in_background(feed: LiveFeed, fill: Callable[[], object]) -> threading.Thread:
    def run() -> None:
        try:
            fill()
        except Exception as error:
            problem = safe_description(error)
            logger.error("the live feed stopped: %s", problem)
            feed.finish(problem)
        else:
            feed.finish()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
