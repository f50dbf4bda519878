"""Fill the live feed from the inputs, or from the sink topic."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from unbarb.pipeline.assembly import Pipeline
from unbarb.pipeline.job import Job, with_distinct_ids
from unbarb.server.errors import safe_description
from unbarb.server.live.feed import LiveFeed
from unbarb.server.live.shelves import RESULTS_A_KIND
from unbarb.server.options import FeedOptions
from unbarb.sinks.group import Sinks
from unbarb_extractor.stage import Extractor
from unbarb_shared.errors import ConfigError
from unbarb_shared.records import Post, Result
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
        inbox = _inbox(inputs, options, has_sinks=sinks is not None)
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


def _inbox(inputs: list[str], options: FeedOptions, *, has_sinks: bool) -> IteratorInbox[Post]:
    """With sinks, even a file resumes: sent again, it would show posts that were since deleted."""
    resume = options.resume
    if resume is None and (has_sinks or options.state) and not any(map(_is_pipe, inputs)):
        resume = True
    if resume is None:
        return IteratorInbox(*Extractor(inputs, with_distinct_ids(options)).streams({}))
    # A shared file of options may name a recording, which is for `run` to write.
    chosen = options.model_copy(update={"resume": resume, "record": None})
    job = Job(inputs, chosen, destination=_destination(options))
    if job.resumes:
        logger.info("Going on where the server stopped; --no-resume starts over.")
    return job.inbox()  # without the sinks, whose files also hold requests and are never cut back


def _is_pipe(name: str) -> bool:
    return name == "-" or (os.path.exists(name) and Path(name).is_fifo())


def _destination(options: FeedOptions) -> str:
    """Names the sinks, whatever the working folder."""
    places = {spec for spec in options.sink if not spec.startswith("file:")}
    places |= {os.path.abspath(spec[5:]) for spec in options.sink if spec.startswith("file:")}
    if review := options.review:
        places.add(review if "://" in review else os.path.abspath(review))
    return repr([sorted(places), options.webhook])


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
