"""What the stack loses on replicated brokers through kills, stalls and a rolling restart."""

import argparse
import logging
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from common import print_table

# isort: split
import chaos
from brokers import replicated_cluster
from stack import Stack, eventually, expected_sink, write_feed

PARTITIONS = 6
FILES = 100  # a restarted extractor reads only its present file again
SPARING_THE_CPU = {
    "UNBARB_BATCH_WAIT": "1",
    "UNBARB_KAFKA_OPTIONS__CONSUMER_FETCH_WAIT_MAX_MS": "500",
}


def faults_in(sink, expected):
    """How many posts are lost, wrong and brought back."""
    kept = {key: result for key, result in expected.items() if result}
    lost = sum(not sink.get(key) for key in kept)
    wrong = sum(sink[key] != result for key, result in kept.items() if sink.get(key))
    return lost, wrong, sum(bool(result) and key not in kept for key, result in sink.items())


def main():
    """Print the table, and fail if anything in it is not 0."""
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--posts", type=int, default=200_000)
    arguments.add_argument("--faults", type=int, default=200, help="kills and stalls of stages")
    arguments.add_argument("--brokers", type=int, default=3)
    arguments.add_argument("--broker-kills", type=int, default=5)
    arguments.add_argument("--pause", type=float, default=2, help="seconds between faults")
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.CRITICAL)
    chaos.logger.setLevel(logging.INFO)
    with (
        tempfile.TemporaryDirectory() as folder,
        replicated_cluster(Path(folder), options.brokers) as brokers,
        closing(Stack(brokers, Path(folder), PARTITIONS)) as stack,
    ):
        stack.env |= SPARING_THE_CPU
        feed, posts = Path(folder, "feed"), options.posts
        write_feed(feed, posts, options.seed, FILES)
        share_fed = chaos.run_through_chaos(
            stack, feed, posts, options.faults, options.seed, options.pause, options.broker_kills
        )
        expected = expected_sink(feed, stack.model, *chaos.SOURCE)
        rows = [("Committed messages", *faults_in(stack.settled(), expected))]
        committed = len(stack.messages())
        eventually(lambda: stack.read_sink() and len(stack.sink_log) >= committed)
        rows.append(("Uncommitted ones too", *faults_in(stack.read_sink(), expected)))
        flickered = len(chaos.shown_after_deletion(stack.sink_log, feed))
        rows.append(("After compaction", *faults_in(stack.compacted(), expected)))
    print_table(("A reader of", "Lost", "Wrong", "Brought back"), rows)
    print(f"{committed:,} committed messages for {posts:,} rows,", end=" ")
    print(f"and {len(stack.sink_log) - committed:,} aborted ones.")
    print(f"Deleted posts that showed again even for a moment, to any reader: {flickered}.")
    print(f"The last fault came when {share_fed:.0%} of the feed was sent.")
    sys.exit(bool(flickered) or any(any(counts) for _, *counts in rows))


if __name__ == "__main__":
    main()
