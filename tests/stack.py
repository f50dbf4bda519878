"""The services as separate processes, fed and read with kafka-python, an independent client."""

import json
import random
import subprocess
import time
import uuid
from datetime import UTC, datetime

import kafka
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, NewTopic

from conftest import COMMAND, ENVIRONMENT, lines, unbarb
from unbarb_shared.transports.kafka import inspection, reading, topics
from unbarb_shared.transports.kafka.cluster import connect
from unbarb_shared.transports.options import KafkaOptions

KEYWORDS = "plugins_for_tests:Keywords"


def eventually(check, seconds=180, pause=0.1):
    """Wait for something that must happen; the limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (outcome := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return outcome


class Stack:
    def __init__(self, broker, folder, partitions=4, model=KEYWORDS):
        self.broker, self.folder, self.model = broker, folder, model
        self.prefix = f"test{uuid.uuid4().hex[:8]}"
        self.where = ["--kafka", broker.address, "--topic-prefix", self.prefix]
        self.options = KafkaOptions(
            kafka=broker.address,
            topic_prefix=self.prefix,
            partitions=partitions,
            connect_timeout=90,
        )
        self.cluster = connect(self.options, create_topics=True)
        self.env = {"UNBARB_CONNECT_TIMEOUT": "120"}
        self.processes = []
        self.sink, self.sink_log = {}, []
        self._reader = None
        self._partitions = partitions
        for role in ("raw", "scored", "moderated", "dead"):
            topics.prepare(self.cluster, role, self.cluster.topic(role), writes=True)

    def create_topic(self, name, **settings):
        config = {key.replace("_", "."): value for key, value in settings.items()}
        topic = NewTopic(f"{self.prefix}-{name}", 1, config=config)
        self.cluster.admin.create_topics([topic])[topic.topic].result()
        eventually(lambda: topics.partitions(self.cluster, topic.topic))
        return topic.topic

    def configure(self, role, **settings):
        topic = self.cluster.topic(role)
        wanted = {key.replace("_", "."): str(value) for key, value in settings.items()}
        changes = [
            ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
            for name, value in wanted.items()
        ]
        resource = ConfigResource("topic", topic, incremental_configs=changes)
        self.cluster.admin.incremental_alter_configs([resource])[resource].result()
        eventually(lambda: wanted.items() <= topics.settings(self.cluster, topic).items())

    def start(self, *arguments, env=None):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("wb") as stderr:
            process = subprocess.Popen(
                [*COMMAND, *map(str, arguments), *self.where],
                stderr=stderr,
                env={**ENVIRONMENT, "UNBARB_MODEL": self.model, **self.env, **(env or {})},
            )
        process.log = log
        self.processes.append(process)
        return process

    def command(self, *arguments, **options):
        return unbarb(*arguments, *self.where, **options).stdout

    def produce(self, *messages, topic=None, headers=None):
        producer = kafka.KafkaProducer(bootstrap_servers=self.broker.address, retries=100)
        sent = [
            producer.send(
                topic or f"{self.prefix}.raw",
                json.dumps(value).encode() if isinstance(value, dict) else value,
                key.encode() if isinstance(key, str) else key,
                headers,
            )
            for key, value in messages
        ]
        for message in sent:
            message.get(90)
        producer.close()

    def read_sink(self):
        """The sink as compaction would leave it, where None is a tombstone.

        Like most consumers, this one also sees messages whose transaction was aborted.
        """
        if not self._reader:
            self._reader = kafka.KafkaConsumer(
                bootstrap_servers=self.broker.address,
                auto_offset_reset="earliest",
                fetch_max_wait_ms=100,
            )
            topic = f"{self.prefix}.moderated"
            self._reader.assign([kafka.TopicPartition(topic, n) for n in range(self._partitions)])
        while fetched := self._reader.poll(200, max_records=10_000):
            for message in (message for messages in fetched.values() for message in messages):
                key = message.key.decode()
                self.sink[key] = message.value and json.loads(message.value)
                self.sink_log.append((key, message.value is None))
        return self.sink

    def messages(self, topic=None):
        """The committed messages that a topic holds now; by default, the sink's."""
        topic = topic or self.cluster.topic("moderated")
        return list(reading.read(self.cluster, topic, reading.held(self.cluster, topic)))

    def settled(self, topic=None):
        """Each key's last value in the sink, once the stages have nothing left to do."""
        eventually(self.is_drained, pause=0.5)
        return {m.key().decode(): m.value() and json.loads(m.value()) for m in self.messages(topic)}

    def compacted(self):
        """Have the broker compact the sink and drop its tombstones, and return what is left."""
        topic = self.cluster.topic("moderated")
        self.configure(
            "moderated", segment_ms=1, delete_retention_ms=1, min_cleanable_dirty_ratio=0.0
        )
        producer = self.cluster.producer({}, {})

        reads = [None]

        def only_last_values_are_left():
            for number in range(self._partitions):  # the last segment is never compacted
                producer.produce(topic, b"{}", b"filler", partition=number)
            producer.flush()
            left = {(m.key(), m.offset()): m.value() for m in self.messages()}
            reads.append(left := {at: value for at, value in left.items() if at[0] != b"filler"})
            # A read that the cleaner overtakes can see a post and miss its tombstone, so take two.
            is_steady = left == reads.pop(0)
            return is_steady and all(left.values()) and len(left) == len({key for key, _ in left})

        eventually(only_last_values_are_left, 600, pause=0.5)
        return {key.decode(): json.loads(value) for (key, _), value in reads[0].items()}

    def wait_for(self, count):
        eventually(lambda: len(self.read_sink()) >= count)
        return self.sink

    def is_drained(self):
        for process in self.processes:
            assert process.poll() != 1, process.log.read_text()
        lag = inspection.lags(self.cluster)
        return lag["classify"] == lag["neutralize"] == 0

    def stop(self, *processes):
        for process in processes:
            process.terminate()
        assert [process.wait(120) for process in processes] == [0] * len(processes)

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        if self._reader:
            self._reader.close()


def write_feed(folder, count, seed, files):
    """Posts that are a second apart, a tenth of which are edits or deletions of earlier ones."""
    rng, texts, rows = random.Random(seed), ("hello", "the damn build", "I'll stab you", ""), []
    for number in range(count):
        row = {"id": number, "text": f"{rng.choice(texts)} {number}"}
        row["created_at"] = datetime.fromtimestamp(number, UTC).isoformat()
        if number and rng.random() < 0.1:
            row["id"] = rng.randrange(max(0, number - 500), number)
            row = rng.choice([row, {"id": row["id"], "op": "delete"}])
        rows.append(json.dumps(row) + "\n")
    folder.mkdir()
    for number in range(files):
        part = rows[number * count // files : (number + 1) * count // files]
        (folder / f"{number:04}.jsonl").write_text("".join(part))


def expected_sink(feed, model, *options):
    """What `unbarb run` says, in the form of the compacted sink."""
    sink = {}
    for result in lines(unbarb("run", feed, "--model", model, *options).stdout):
        del result["text"], result["meta"]
        sink[f"{result['source']}:{result['id']}"] = result if result["op"] == "post" else None
    return sink
