"""Start-up, memory, and how time grows."""

import random
import statistics
import string
import subprocess
import sys
import time

from common import TESTS, UNBARB, rate, seconds
from unbarb import Moderator
from workloads import write

# A child of this large process would inherit its peak, so the run reports its own.
RUN = """
import atexit, re, runpy
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
runpy.run_module("unbarb", run_name="__main__")
"""
FREE_MODEL = "plugins_for_tests:Constant"
CHARACTERS = {
    "letters with no space": string.ascii_letters,
    "marks and markup": string.punctuation + "ab \n",
    "Chinese and emoji": "我们你他的是在有人这中大。😀🔥",
}


def run(path, *options):
    """The seconds and the peak megabytes of `unbarb run`."""
    started = time.perf_counter()
    command = [sys.executable, "-c", RUN, "run", path, "-qo", path.with_name("results.jsonl")]
    peak = subprocess.check_output([*command, *options], cwd=TESTS)
    return time.perf_counter() - started, int(peak) / 1024


def median(measure):
    """Of five."""
    return statistics.median(measure() for _ in range(5))


def limits(texts, folder):
    """The rows of the table."""
    for command in ("--help", "check 'Fix the damn build.'", "check 'Arregla esta mierda ya.'"):
        yield f"`unbarb {command}`", f"{median(lambda c=command: seconds(f'{UNBARB} {c}')):.2f} s"
    tenth, whole = write(texts[::10], folder / "tenth.jsonl"), write(texts, folder / "whole.jsonl")
    (short, small), (long, large) = run(tenth), run(whole)
    yield "Peak memory of `run`: a tenth of the tweets, and all", f"{small:.0f} MB, {large:.0f} MB"
    yield "Time of `run` on ten times the tweets", f"{long / short:.1f} times"
    plumbing = run(whole, "--model", FREE_MODEL)[0]
    yield "Start-up, reading, records and writing, of `run`'s time", f"{plumbing / long:.0%}"
    moderator, rng = Moderator(), random.Random(0)

    def moderate(text):
        return 1 / median(lambda: rate(moderator.moderate, [text]))

    drawn = {name: "".join(rng.choices(pool, k=100_000)) for name, pool in CHARACTERS.items()}
    for name, text in ({"tweets": " ".join(texts[:2000])} | drawn).items():
        growth = moderate(text[:100_000]) / moderate(text[:10_000])
        yield f"Time on a post ten times as long: {name}", f"{growth:.1f} times"
