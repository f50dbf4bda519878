"""What the stack loses on replicated brokers through kills, stalls and a rolling restart."""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from common import print_table

# isort: split
from brokers import replicated_cluster
from chaos import run_through_chaos
from stack import KEYWORDS, Stack, eventually, expected_sink, write_feed

SECONDS_TO_RESTART_A_BROKER = 20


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
    arguments.add_argument("--pause", type=float, default=3, help="seconds between faults")
    arguments.add_argument("--model", default=KEYWORDS)
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    restarts = options.broker_kills + options.brokers
    seconds = options.faults * options.pause + restarts * SECONDS_TO_RESTART_A_BROKER
    with (
        tempfile.TemporaryDirectory() as folder,
        replicated_cluster(Path(folder), options.brokers) as brokers,
        closing(Stack(brokers, Path(folder), 12, options.model)) as stack,
    ):
        feed = Path(folder, "feed.jsonl")
        write_feed(feed, options.posts, options.seed, seconds)
        expected = expected_sink(feed, options.model)
        was_flowing = run_through_chaos(
            stack, feed, options.faults, options.seed, options.pause, options.broker_kills
        )
        rows = [("Committed messages", *faults_in(stack.settled(), expected))]
        committed = len(stack.messages())
        eventually(lambda: stack.read_sink() and len(stack.sink_log) >= committed)
        rows.append(("Uncommitted ones too", *faults_in(stack.read_sink(), expected)))
        rows.append(("After compaction", *faults_in(stack.compacted(), expected)))
    print_table(("A reader of", "Lost", "Wrong", "Brought back"), rows)
    print(f"{committed:,} committed messages for {options.posts:,} rows,", end=" ")
    print(f"and {len(stack.sink_log) - committed:,} aborted ones.")
    if not was_flowing:
        print("The feed ended before the last fault.")
    sys.exit(any(any(counts) for _, *counts in rows))


if __name__ == "__main__":
    main()
