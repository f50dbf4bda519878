"""The services as separate processes, fed and read with kafka-python, an independent client."""

import json
import random
import subprocess
import time
import uuid
from datetime import UTC, datetime

import kafka

from conftest import COMMAND, ENVIRONMENT, lines, unbarb

KEYWORDS = "plugins_for_tests:Keywords"


def eventually(check, seconds=90):
    """Wait for something that must happen; the limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (outcome := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return outcome


class Stack:
    def __init__(self, broker, folder, partitions=4, model=KEYWORDS):
        self.broker, self.folder, self.model = broker, folder, model
        self.prefix = f"test{uuid.uuid4().hex[:8]}"
        self.where = ["--kafka", broker.address, "--topic-prefix", self.prefix]
        self.processes = []
        self.sink, self.sink_log = {}, []
        self._reader = None
        self._partitions = partitions
        broker.create_topics(self.prefix, partitions)

    def start(self, *arguments, env=None):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("wb") as stderr:
            process = subprocess.Popen(
                [*COMMAND, *map(str, arguments), *self.where],
                stderr=stderr,
                env={**ENVIRONMENT, "UNBARB_MODEL": self.model, **(env or {})},
            )
        process.log = log
        self.processes.append(process)
        return process

    def command(self, *arguments, **options):
        return unbarb(*arguments, *self.where, **options).stdout

    def produce(self, *messages):
        producer = kafka.KafkaProducer(
            bootstrap_servers=self.broker.address, **self.broker.client_options
        )
        for key, value in messages:
            value = json.dumps(value).encode() if isinstance(value, dict) else value
            producer.send(f"{self.prefix}.raw", value, key and key.encode())
        producer.close()

    def read_sink(self):
        """The sink as compaction would leave it, where None is a tombstone."""
        if not self._reader:
            self._reader = kafka.KafkaConsumer(
                bootstrap_servers=self.broker.address,
                auto_offset_reset="earliest",
                fetch_max_wait_ms=50,
                **self.broker.client_options,
            )
            topic = f"{self.prefix}.moderated"
            self._reader.assign([kafka.TopicPartition(topic, n) for n in range(self._partitions)])
        while fetched := self._reader.poll(200, max_records=10_000):
            for message in (message for messages in fetched.values() for message in messages):
                self.sink[message.key.decode()] = message.value and json.loads(message.value)
                self.sink_log.append(message.key.decode())
        return self.sink

    def wait_for(self, count):
        eventually(lambda: len(self.read_sink()) >= count)
        return self.sink

    def is_drained(self):
        lag = json.loads(self.command("lag", "--json"))
        return lag["classify"] == lag["neutralize"] == 0

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        if self._reader:
            self._reader.close()


def write_feed(path, count, seed, seconds, texts=("hello", "the damn build", "I'll stab you", "")):
    """Posts over `seconds`, a tenth of which are edits or deletions of earlier ones."""
    rng = random.Random(seed)
    with path.open("w") as feed:
        for number in range(count):
            row = {"id": number, "text": f"{rng.choice(texts)} {number}"}
            row["created_at"] = datetime.fromtimestamp(number * seconds / count, UTC).isoformat()
            if number and rng.random() < 0.1:
                row["id"] = rng.randrange(max(0, number - 500), number)
                row = rng.choice([row, {"id": row["id"], "op": "delete"}])
            feed.write(json.dumps(row) + "\n")


def expected_sink(feed, model):
    """What `unbarb run` says, in the form of the compacted sink."""
    sink = {}
    for result in lines(unbarb("run", feed, "--model", model).stdout):
        del result["text"], result["meta"]
        sink[f"{result['source']}:{result['id']}"] = result if result["op"] == "post" else None
    return sink


def run_through_chaos(stack, feed, kills_of_each, seed, pause):
    """Deliver `feed` while stages are killed, replicas come and go, and the broker goes down."""
    rng = random.Random(seed)
    commands = {
        "extract": ["extract", feed, "--resume", "--state", stack.folder / "state", "--pace", 1],
        "classify": ["classify"],
        "neutralize": ["neutralize"],
    }
    running = {name: stack.start(*command) for name, command in commands.items()}
    eventually(stack.read_sink)
    events = [*commands] * kills_of_each + ["replica", "replica", "outage"]
    rng.shuffle(events)
    replica = None
    for event in events:
        time.sleep(rng.uniform(0.5, 1.5) * pause)
        if event in running:
            running[event].kill()
            running[event] = stack.start(*commands[event])
        elif event == "replica":
            replica = replica.terminate() if replica else stack.start(rng.choice([*commands][1:]))
        elif stack.broker.can_go_down:
            stack.broker.set_up(False)
            time.sleep(4 * pause)
            stack.broker.set_up(True)
        stack.read_sink()
    assert running["extract"].wait(600) == 0
    eventually(lambda: stack.read_sink() and stack.is_drained() and stack.is_drained(), 600)
    return stack.read_sink()
