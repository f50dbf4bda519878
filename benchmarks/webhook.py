"""What `--webhook` costs `unbarb run`, with a receiver on the same cores that verifies it."""

import os
import statistics
import tempfile
from itertools import cycle, islice
from pathlib import Path

from common import UNBARB, feed, parser, print_table, seconds
from workloads import write

# isort: split
from receivers import SIGNING, receiving


def cost(command):
    """The wall time and the CPU time of a command, start-up included."""
    before = os.times()
    wall = seconds(command)
    after = os.times()
    return wall, sum(after[2:4]) - sum(before[2:4])


def main():
    """Print the table."""
    arguments = parser(__doc__)
    arguments.add_argument("--posts", type=int, default=20_000)
    arguments.add_argument("--model", default="quick", help="the faster, the larger the share")
    arguments.add_argument("--repeats", type=int, default=3)
    options = arguments.parse_args()
    os.environ.update(SIGNING)
    with tempfile.TemporaryDirectory() as folder, receiving() as receiver:
        path, posts = Path(folder, "feed.jsonl"), options.posts
        write(list(islice(cycle(feed(options.data)), posts)), path)
        run = f"{UNBARB} run {path} --model {options.model} --quiet --output {folder}/out.jsonl"
        hook = f"--webhook {receiver.url} --webhook-backlog {folder}/backlog.db"
        commands = {"To a file": run, "To a file and the webhook": f"{run} {hook}"}
        trials = {title: [] for title in commands}
        for _ in range(options.repeats):
            for title, command in commands.items():
                trials[title].append(cost(command))
            assert len(receiver.results) == posts
            receiver.results.clear()
            receiver.requests.clear()
    rows = []
    for title, costs in trials.items():
        wall, cpu = map(statistics.median, zip(*costs, strict=True))
        rows.append((title, f"{posts / wall:,.0f}", f"{cpu:.1f}"))
    print_table(("`unbarb run`", "Posts a second", "Its CPU seconds"), rows)


if __name__ == "__main__":
    main()
