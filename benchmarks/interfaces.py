"""Each way of calling unbarb, as a function that gives the seconds that some posts take.

Each timing has a process of its own, so that it finds no word already looked up. The commands
include their start-up; Python and the services do not.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx

from common import UNBARB, seconds
from kafka_stack import PARTITIONS, whole_stack
from peers import in_batches
from workloads import write

# isort: split
from brokers import replicated_cluster
from receivers import SIGNING, receiving
from serving import serving
from stack import Stack

IN_PYTHON = """
import sys, time; from unbarb import Moderator
texts = open(sys.argv[1], encoding="utf-8", newline="\\n").read().split("\\n")[:-1]
work = getattr(Moderator(sys.argv[3]), sys.argv[2]); work(["Warm up, damn it."])
started = time.perf_counter(); work(texts); print(time.perf_counter() - started)
"""


def in_python(method, texts, folder, model="default"):
    """One call of a `Moderator`'s method."""
    path = write(texts, folder / "posts.txt")
    return float(subprocess.check_output([sys.executable, "-c", IN_PYTHON, path, method, model]))


def check(texts, folder):
    """It takes one text."""
    return None if texts[1:] else seconds(f"{UNBARB} check -- {shlex.quote(texts[0])}")


def run(ending, output, texts, folder, options=""):
    """File to file."""
    path = write(texts, folder / f"posts{ending}")
    return seconds(f"{UNBARB} run {path} --quiet --output {folder}/results{output} {options}")


def with_review(texts, folder):
    """To a file, and to a new SQLite queue."""
    return run(".jsonl", ".jsonl", texts, folder, f"--review {folder}/review.db")


def with_webhook(texts, folder):
    """To a file, and to a receiver on the same cores that verifies each message."""
    os.environ.update(SIGNING)
    with receiving() as receiver:
        options = f"--webhook {receiver.url} --webhook-backlog {folder}/backlog.db"
        taken = run(".jsonl", ".jsonl", texts, folder, options)
        assert len(receiver.results) == len(texts)
    return taken


def pipes(texts, folder):
    """The three stages."""
    path = write(texts, folder / "posts.jsonl")
    return seconds(f"{UNBARB} extract {path} | {UNBARB} classify | {UNBARB} neutralize --quiet")


def kafka(texts, folder):
    """From the first message to the last result, with the broker on the same cores."""
    with (
        tempfile.TemporaryDirectory() as data,
        replicated_cluster(Path(data), 1) as broker,
        closing(Stack(broker, folder, PARTITIONS, "default")) as stack,
    ):
        return whole_stack(stack, write(texts, folder / "posts.jsonl"), len(texts))


def http(texts, folder):
    """One client, with the native API's batches."""
    with serving() as server, httpx.Client(base_url=server.url, timeout=60) as client:
        client.post("/v1/moderate", json={"texts": ["Warm up, damn it."]}).raise_for_status()
        started = time.perf_counter()
        for batch in in_batches(texts, 500):
            client.post("/v1/moderate", json={"texts": batch}).raise_for_status()
        return time.perf_counter() - started


INTERFACES = {
    "`Moderator().score`": partial(in_python, "score"),
    '`Moderator("quick").score`': partial(in_python, "score", model="quick"),
    "`Moderator().moderate`": partial(in_python, "moderate"),
    "`unbarb check`": check,
    "`unbarb run`, JSON Lines": partial(run, ".jsonl", ".jsonl"),
    "`unbarb run --model quick`": partial(run, ".jsonl", ".jsonl", options="--model quick"),
    "The stages over pipes": pipes,
    "The stages over Kafka": kafka,
    "HTTP, `/v1/moderate`": http,
}

VARIANTS = {
    "`unbarb run`, CSV": partial(run, ".csv", ".csv"),
    "`unbarb run`, Parquet": partial(run, ".parquet", ".parquet"),
    "`unbarb run`, zstd to JSON Lines": partial(run, ".zst", ".jsonl"),
    "`unbarb run`, text to JSON Lines": partial(run, ".txt", ".jsonl"),
    "`unbarb run --review`": with_review,
    "`unbarb run --webhook`": with_webhook,
}
"""Their cost is the same for any post, so they are timed on the largest workload alone."""
