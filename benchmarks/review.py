"""The review queue: how soon a moderator has the next item."""

import json
import random
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path

from common import UNBARB, parser, print_table
from databases import running_postgresql
from serving import serving
from unbarb import Result
from unbarb.review.queue import ReviewQueue

BATCH = 2000
COMMUNITIES = 200
DECISIONS = 100
RUNS = 3
FILTERS = {
    "No filter": {},
    "A kind": {"kind": "doubtful"},
    "A community": {"community": "club 7"},
    "A label": {"label": "sexual"},
    "A common word": {"search": "people"},
}
UNMATCHED = {
    "A label that no item has": {"label": "spam"},
    "A word that no item has": {"search": "qqzzqq"},
}


def queued_results(feed, model):
    """The feed's results that need review, after a table of their shares."""
    printed = subprocess.check_output([*shlex.split(UNBARB), "run", feed, "--model", model])
    results = [Result.model_validate(json.loads(line)) for line in printed.splitlines()]
    reasons = Counter(result.review for result in results if result.review)
    shares = ((reason, f"{n / len(results):.1%}") for reason, n in reasons.most_common())
    print_table(["`review`", "Share of the feed"], shares)
    return [result for result in results if result.review]


def fill(address, results, size):
    """Through the sink, under new ids. Returns the items stored a second."""
    chance, started = random.Random(0), time.perf_counter()
    copies = (
        result.model_copy(
            update={"id": str(id), "community": f"club {chance.randrange(COMMUNITIES)}"}
        )
        for id, result in zip(range(size), cycle(results))
    )
    with closing(ReviewQueue(address)) as queue:
        while batch := list(islice(copies, BATCH)):
            queue.admit(batch)
    return size / (time.perf_counter() - started)


def timed(work, *arguments):
    """Milliseconds, and what the work returned."""
    started = time.perf_counter()
    returned = work(*arguments)
    return 1000 * (time.perf_counter() - started), returned


class Moderator:
    """Sends what the Review view sends."""

    def __init__(self, client):
        self._client = client

    def next(self, wanted):
        """Open an item."""
        return self._client.post("/v1/review/next", json=wanted).raise_for_status().json()["item"]

    def summary(self):
        """Ask for the counts."""
        return self._client.get("/v1/review/summary").raise_for_status().json()

    def work(self, wanted):
        """The time from each decision to the next item, while the counts are being refreshed."""
        timings, item = [], self.next(wanted)
        with ThreadPoolExecutor(1) as background:
            counting = background.submit(self.summary)
            while item and len(timings) < DECISIONS:
                if counting.done():
                    counting = background.submit(self.summary)
                milliseconds, item = timed(self._decide_and_go_on, item, wanted)
                timings.append(milliseconds)
        return timings

    def _decide_and_go_on(self, item, wanted):
        ruling = {name: item[name] for name in ("source", "id", "version")}
        answer = self._client.post("/v1/review/decisions", json=ruling | {"decision": "withhold"})
        answer.raise_for_status()
        return self.next(wanted)


def waits(address):
    """Milliseconds for each thing that a moderator waits for."""
    with serving("--model", "quick", "--review", address) as server:
        moderator = Moderator(server.client)
        timings = {name: moderator.work(wanted) for name, wanted in FILTERS.items()}
        for name, wanted in UNMATCHED.items():
            timings[name] = [timed(moderator.next, wanted)[0] for _ in range(RUNS)]
        timings["The counts"] = [timed(moderator.summary)[0] for _ in range(RUNS)]
    return {
        name: f"{statistics.median(times):,.0f} ({max(times):,.0f})"
        for name, times in timings.items()
    }


def main():
    """Print the tables."""
    arguments = parser(__doc__)
    arguments.add_argument("--items", type=int, default=1_000_000)
    arguments.add_argument("--model", default="default", help="whose results fill the queue")
    arguments.add_argument("--no-postgresql", action="store_true")
    given = arguments.parse_args()
    feed = given.data / "test" / "feed.jsonl"
    results = queued_results(feed, given.model)
    with ExitStack() as resources:
        folder = Path(resources.enter_context(tempfile.TemporaryDirectory()))
        addresses = {"SQLite": str(folder / "review.db")}
        if not given.no_postgresql:
            server = resources.enter_context(running_postgresql(durable=True))
            addresses["PostgreSQL"] = server.new_database()

        columns = []
        for address in addresses.values():
            stored = {"Items stored a second": f"{fill(address, results, given.items):,.0f}"}
            columns.append(waits(address) | stored)
        rows = ([name, *(column[name] for column in columns)] for name in columns[0])
        print_table([f"{given.items:,} items: median (worst) ms", *addresses], rows)


if __name__ == "__main__":
    main()
