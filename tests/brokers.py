"""The tests' broker: UNBARB_TEST_KAFKA, else Apache Kafka in Docker, else librdkafka's mock."""

import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import confluent_kafka
from confluent_kafka.admin import AdminClient, NewTopic

TOPICS = ("raw", "scored", "moderated", "dead")


class RealBroker:
    def __init__(self, address, container=None):
        self.address, self.container = address, container
        self.client_options = {}
        self.can_go_down = container is not None

    def create_topics(self, prefix, partitions):
        admin = AdminClient({"bootstrap.servers": self.address})
        topics = [NewTopic(f"{prefix}.{name}", partitions) for name in TOPICS]
        for creation in admin.create_topics(topics).values():
            creation.result()

    def set_up(self, up):
        (self.container.unpause if up else self.container.pause)()


class MockBroker:
    """Speaks Kafka's wire protocol over TCP. It keeps 5 MiB a partition, and never compacts."""

    can_go_down = True
    client_options = {"api_version": (2, 1)}  # noqa: RUF012

    def __init__(self):
        package = Path(confluent_kafka.__file__).parent
        bundled = [*package.parent.glob("confluent_kafka.libs/librdkafka*")]
        self.library = ctypes.CDLL(str([*bundled, *package.glob(".dylibs/librdkafka*")][0]))
        settings = self.call("conf_new")
        self.call("conf_set", settings, b"log_level", b"0", None, 0)
        self.cluster = self.call("mock_cluster_new", self.call("new", 0, settings, None, 0), 1)
        self.address = ctypes.string_at(self.call("mock_cluster_bootstraps", self.cluster)).decode()
        self.call("mock_group_initial_rebalance_delay_ms", self.cluster, 100)

    def call(self, name, *arguments):
        function = getattr(self.library, f"rd_kafka_{name}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    def create_topics(self, prefix, partitions):
        for name in TOPICS:
            self.call("mock_topic_create", self.cluster, f"{prefix}.{name}".encode(), partitions, 1)

    def set_up(self, up):
        self.call("mock_broker_set_up" if up else "mock_broker_set_down", self.cluster, 1)


@contextmanager
def any_broker():
    if address := os.environ.get("UNBARB_TEST_KAFKA"):
        yield RealBroker(address)
    elif (
        shutil.which("docker")
        and not subprocess.run(["docker", "info"], capture_output=True).returncode
    ):
        from testcontainers.kafka import KafkaContainer

        with KafkaContainer().with_kraft() as kafka:
            yield RealBroker(kafka.get_bootstrap_server(), kafka.get_wrapped_container())
    else:
        yield MockBroker()
