"""Every interface and every peer, on every workload, in one run; then the limits."""

import re
import tempfile
import time
from pathlib import Path

import numpy as np

from common import parser, print_table
from interfaces import INTERFACES, VARIANTS
from limits import limits
from peers import PEERS
from unbarb_classifier.models.cores import usable_cores
from workloads import workloads

PEER_SECONDS = 8


def peer_seconds(score, texts):
    """A slow peer is timed on as many of the first posts as it does in a while."""
    score(["Warm up."])
    done, started = 0, time.perf_counter()
    while done < len(texts) and time.perf_counter() - started < PEER_SECONDS:
        batch = texts[done : done + max(32, min(done, 20_000))]
        score(batch)
        done += len(batch)
    return (time.perf_counter() - started) * len(texts) / done


def cell(seconds, reference_seconds, posts):
    """Milliseconds for one post; else posts a second, and times the reference."""
    if seconds is None:
        return ""
    if posts == 1:
        return f"{1000 * seconds:,.{int(seconds < 0.01)}f} ms"
    times = reference_seconds / seconds
    return f"{posts / seconds:,.0f} ({times:,.{int(times < 10)}f}×)"


def vector_instructions():
    """Those that decide how quickly int8 runs."""
    found = np._core._multiarray_umath.__cpu_features__
    return ", ".join(name for name in ("AVX2", "AVX512F", "AVX512VNNI", "ASIMDDP") if found[name])


def main():
    """Print the tables."""
    arguments = parser(__doc__)
    arguments.add_argument("--scale", type=float, default=1, help="0.1 for a quick look")
    arguments.add_argument("--only", help="the reference, and the rows that match this pattern")
    options = arguments.parse_args()
    print(f"{usable_cores()} cores, with {vector_instructions()}\n")
    columns = workloads(options.data, options.scale)
    sizes = [len(texts) for texts in columns.values()]
    largest = max(columns.values(), key=len)
    with tempfile.TemporaryDirectory() as folder:
        timings = {}
        for name, load in PEERS.items():
            if timings and not re.search(options.only or "", name):
                continue
            score = load()
            timings[name] = [peer_seconds(score, texts) for texts in columns.values()]
        for name, measure in (INTERFACES | VARIANTS).items():
            if not re.search(options.only or "", name):
                continue
            timings[name] = [
                measure(texts, Path(folder)) if name in INTERFACES or texts is largest else None
                for texts in columns.values()
            ]
        reference = next(iter(timings.values()))
        rows = [(name, *map(cell, row, reference, sizes)) for name, row in timings.items()]
        print_table(("Posts a second", *columns), rows)
        if options.only:
            return
        print_table(("Limit", "Measured"), limits(largest, Path(folder)))


if __name__ == "__main__":
    main()
