"""What the benchmarks share: arguments, timing and table printing."""

import argparse
import json
import shlex
import subprocess
import sys
import time
from itertools import chain
from pathlib import Path

UNBARB = f"{shlex.quote(sys.executable)} -m unbarb"
TESTS = Path(__file__).parent.parent / "tests"

sys.path.append(str(TESTS))  # for its broker and its handling of processes


def parser(description):
    """Arguments that every benchmark takes."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds train/ and test/")
    return arguments


def feed(data):
    """The texts of the benchmark feed."""
    with (data / "test" / "feed.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def rate(work, items):
    """Items a second for one call of `work`."""
    started = time.perf_counter()
    work(items)
    return len(items) / (time.perf_counter() - started)


def seconds(command):
    """The wall time of a shell command, start-up included."""
    started = time.perf_counter()
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def print_table(headings, rows):
    """Print Markdown."""
    for row in chain([headings, ["---"] * len(headings)], rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
