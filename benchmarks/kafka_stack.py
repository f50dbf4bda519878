"""The Kafka stack's throughput and latency, or with --chaos what it loses under failures.

It borrows the tests' broker and process handling. The broker shares the cores with the stages.
"""

import json
import signal
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from confluent_kafka import Consumer, Producer, TopicPartition

from common import UNBARB, feed, parser, print_table, seconds

# isort: split
from brokers import any_broker
from stack import Stack, eventually, expected_sink, run_through_chaos, write_feed

PARTITIONS = 48  # the mock keeps 5 MiB of each
POSTS = 100_000
TRIVIAL = "plugins_for_tests:Constant"


def arrivals(stack, topic, count):
    """Wait for `count` messages, and return when each was produced, by key."""
    with closing(
        Consumer({"bootstrap.servers": stack.broker.address, "group.id": "none"})
    ) as reader:
        places = [TopicPartition(f"{stack.prefix}.{topic}", n, 0) for n in range(PARTITIONS)]
        while sum(reader.get_watermark_offsets(place)[1] for place in places) < count:
            time.sleep(0.5)
        reader.assign(places)
        times = {}
        while len(times) < count:
            times |= {m.key(): m.timestamp()[1] / 1000 for m in reader.consume(10_000, 0.2)}
    return times


def joined(stack, *stages):
    """Start stages, and wait until they hold their partitions."""
    processes = [stack.start(stage) for stage in stages]
    eventually(lambda: all(b"took partitions" in p.log.read_bytes() for p in processes))
    return processes


def each_stage_alone(stack, path):
    """With a model that costs nothing."""
    for command, topic in (
        (("extract", path), "raw"),
        (("classify",), "scored"),
        (("neutralize",), "moderated"),
    ):
        process = stack.start(*command)
        times = arrivals(stack, topic, POSTS).values()
        process.kill()
        yield f"`{command[0]}` alone, trivial model", f"{POSTS / (max(times) - min(times)):,.0f}"


def whole_stack(stack, path, posts):
    """Seconds from starting the extractor to the last result."""
    joined(stack, "classify", "neutralize")
    started = time.time()
    stack.start("extract", path)
    return max(arrivals(stack, "moderated", posts).values()) - started


def latency(stack, texts, rate, duration=15):
    """Milliseconds from producing a post to producing its result, at a steady rate."""
    joined(stack, "classify", "neutralize")
    producer, sent = Producer({"bootstrap.servers": stack.broker.address}), {}
    started = time.time()
    for number, text in enumerate(islice(cycle(texts), int(rate * duration))):
        if number % 10 == 0:
            time.sleep(max(0, started + number / rate - time.time()))
        key = f"b:{number}".encode()
        producer.produce(f"{stack.prefix}.raw", json.dumps({"text": text}), key)
        sent[key] = time.time()
    producer.flush()
    done = arrivals(stack, "moderated", len(sent))
    return np.percentile([1000 * (done[key] - sent[key]) for key in sent], [50, 99])


def takeover(stack):
    """Seconds from a replica's kill -9 until another holds its partitions."""
    doomed, heir = joined(stack, "classify", "classify")
    time.sleep(8)
    before, started = heir.log.read_bytes().count(b"took"), time.monotonic()
    doomed.send_signal(signal.SIGKILL)
    eventually(lambda: heir.log.read_bytes().count(b"took") > before)
    return time.monotonic() - started


def chaos(stack, path, texts):
    """Compare the sink with `unbarb run` after 20 kills of each stage."""
    write_feed(path, POSTS, seed=0, seconds=150, texts=texts)
    sink = run_through_chaos(stack, path, kills_of_each=20, seed=0, pause=4)
    expected = expected_sink(path, stack.model)
    revived = sum(result is None and sink.get(key) is not None for key, result in expected.items())
    different = sum(sink.get(key) != result for key, result in expected.items())
    print(f"{len(expected.keys() - sink.keys())} lost, {different} different, {revived} revived;")
    print(f"{len(stack.sink_log) - POSTS:,} repeats among {len(stack.sink_log):,} sink messages.")


def main():
    """Print the table."""
    arguments = parser(__doc__)
    arguments.add_argument("--chaos", action="store_true")
    options = arguments.parse_args()
    texts = feed(options.data)
    with tempfile.TemporaryDirectory() as folder, any_broker() as broker:
        path = Path(folder, "feed.jsonl")

        def measure(work, *arguments, model="default"):
            with closing(Stack(broker, Path(folder), PARTITIONS, model)) as stack:
                return work(stack, *arguments)

        if options.chaos:
            return measure(chaos, path, texts)
        posts = enumerate(islice(cycle(texts), POSTS))
        path.write_text("".join(json.dumps({"id": n, "text": t}) + "\n" for n, t in posts))
        rows = measure(lambda stack: list(each_stage_alone(stack, path)), model=TRIVIAL)
        alone = POSTS / seconds(f"{UNBARB} run {path} -qo {folder}/out.jsonl")
        together = POSTS / measure(whole_stack, path, POSTS)
        rows += [
            ("`unbarb run`", f"{alone:,.0f}"),
            ("The stack", f"{together:,.0f} ({together / alone:.0%} of `unbarb run`)"),
        ]
        print_table(("", "Posts a second"), rows)
        median, worst = measure(latency, texts, together / 2)
        print(f"At half load: median {median:.0f} ms, 99th percentile {worst:.0f} ms.")
        print(f"Takeover after kill -9: {measure(takeover):.1f} s.")
        return None


if __name__ == "__main__":
    main()
