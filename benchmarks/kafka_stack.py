"""The Kafka stack's throughput and latency, on one Apache Kafka broker that shares its cores."""

import json
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from confluent_kafka import Producer

from common import UNBARB, feed, parser, print_table, seconds
from workloads import write

# isort: split
from brokers import replicated_cluster
from stack import Stack, eventually
from unbarb_shared.transports.kafka import reading

PARTITIONS = 12
WARM_UP = 200  # posts, since the stages load some of their tables on first use
TRIVIAL = "plugins_for_tests:Constant"


def arrivals(stack, role, count):
    """Wait for `count` committed messages, and return when a reader had each, by key."""
    topic, times = stack.cluster.topic(role), {}
    everything = dict.fromkeys(range(PARTITIONS), range(2**62))
    for message in islice(reading.read(stack.cluster, topic, everything), count):
        times[message.key()] = time.time()
    return times


def joined(stack, *stages):
    """Start stages, and wait until they hold their partitions."""
    processes = [stack.start(stage) for stage in stages]
    eventually(lambda: all(b"took partitions" in p.log.read_bytes() for p in processes))
    return processes


def each_stage_alone(stack, path, posts):
    """With a model that costs nothing."""
    for command, topic in (
        (("extract", path), "raw"),
        (("classify",), "scored"),
        (("neutralize",), "moderated"),
    ):
        process = stack.start(*command)
        times = arrivals(stack, topic, posts).values()
        process.kill()
        yield f"`{command[0]}` alone, trivial model", f"{posts / (max(times) - min(times)):,.0f}"


def run_alone(path):
    """Seconds for `run`, less its start-up, as the stack's are."""
    short = path.with_name("one.jsonl")
    short.write_text('{"text": "hello"}\n')
    whole, start_up = (seconds(f"{UNBARB} run {it} -qo {it}.out.jsonl") for it in (path, short))
    return whole - start_up


def whole_stack(stack, path, posts):
    """Seconds from the extractor's first message to the last result."""
    joined(stack, "classify", "neutralize")
    stack.start("extract", path)
    [started] = arrivals(stack, "raw", 1).values()
    return max(arrivals(stack, "moderated", posts).values()) - started


def latency(stack, texts, rate, duration):
    """Milliseconds from producing a post to reading its committed result, at a steady rate."""
    joined(stack, "classify", "neutralize")
    stack.produce(*((f"warm:{n}", {"text": text}) for n, text in enumerate(texts[-WARM_UP:])))
    arrivals(stack, "moderated", WARM_UP)
    producer, sent = Producer({"bootstrap.servers": stack.broker.address}), {}
    count = int(rate * duration)
    with ThreadPoolExecutor(1) as background:
        arriving = background.submit(arrivals, stack, "moderated", WARM_UP + count)
        started = time.time()
        for number, text in enumerate(islice(cycle(texts), count)):
            if number % 10 == 0:
                time.sleep(max(0, started + number / rate - time.time()))
            key = f"b:{number}".encode()
            producer.produce(f"{stack.prefix}.raw", json.dumps({"text": text}), key)
            sent[key] = time.time()
        producer.flush()
    done = arriving.result()
    return np.percentile([1000 * (done[key] - sent[key]) for key in sent], [50, 99])


def takeover(stack):
    """Seconds from a replica's kill -9 until another holds its partitions."""
    doomed, heir = joined(stack, "classify", "classify")
    before, started = heir.log.read_bytes().count(b"took"), time.monotonic()
    doomed.send_signal(signal.SIGKILL)
    eventually(lambda: heir.log.read_bytes().count(b"took") > before)
    return time.monotonic() - started


def main():
    """Print the table."""
    arguments = parser(__doc__)
    arguments.add_argument("--posts", type=int, default=20_000)
    arguments.add_argument("--seconds", type=float, default=8, help="of each latency trial")
    options = arguments.parse_args()
    texts, posts = feed(options.data), options.posts
    with tempfile.TemporaryDirectory() as name, replicated_cluster(Path(name), 1) as broker:
        folder = Path(name)
        path = folder / "feed.jsonl"

        def measure(work, *arguments, model="default", transactions=True):
            with closing(Stack(broker, folder, PARTITIONS, model)) as stack:
                stack.env["UNBARB_TRANSACTIONS"] = str(transactions)
                return work(stack, *arguments)

        many = 3 * posts  # a stage alone is too quick to time on fewer
        write(list(islice(cycle(texts), many)), path)
        rows = measure(lambda stack: list(each_stage_alone(stack, path, many)), model=TRIVIAL)
        write(list(islice(cycle(texts), posts)), path)
        alone = posts / run_alone(path)
        rows.append(("`unbarb run`", f"{alone:,.0f}"))
        for title, used in (("The stack", True), ("With `--no-transactions`", False)):
            rate = posts / measure(whole_stack, path, posts, transactions=used)
            median, worst = measure(latency, texts, rate / 2, options.seconds, transactions=used)
            waits = f"at half load, median {median:.0f} ms, 99th percentile {worst:.0f} ms"
            rows.append((title, f"{rate:,.0f} ({rate / alone:.0%} of `unbarb run`); {waits}"))
        print_table(("", "Posts a second"), rows)
        print(f"Takeover after kill -9: {measure(takeover):.1f} s.")


if __name__ == "__main__":
    main()
