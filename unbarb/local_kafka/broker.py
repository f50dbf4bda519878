"""Fetch Apache Kafka's own server with Maven, and run it as a child process."""

import base64
import logging
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs

from unbarb_shared.errors import ConfigError, TransportError

logger = logging.getLogger(__name__)

VERSION = "4.1.0"

_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_JAVA_OPTIONS = (
    "-Xmx384m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)
_STARTED = b"Kafka Server started"
_START_SECONDS = 300


def free_port() -> int:
    """A port on 127.0.0.1 that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def libraries() -> Path:
    """The folder of Kafka's jars, which are downloaded on first use."""
    if not shutil.which("java"):
        raise ConfigError("Apache Kafka needs Java 17 or later")
    folder = platformdirs.user_cache_path("unbarb", ensure_exists=True) / f"kafka-{VERSION}"
    if folder.exists():
        return folder
    if not (maven := shutil.which("mvn")):
        raise ConfigError("Apache Kafka is fetched with Maven, so mvn must be on PATH")
    logger.info("Fetching Apache Kafka %s (43 MB) into %s", VERSION, folder)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        pom, jars = shutil.copy(Path(__file__).with_name("pom.xml"), work), Path(work, "jars")
        values = [f"-Dkafka.version={VERSION}", f"-DoutputDirectory={jars}"]
        if subprocess.run([maven, "-q", "-B", "-f", pom, _COPY, *values]).returncode:
            raise TransportError("Maven could not fetch Apache Kafka")
        if not folder.exists():
            jars.rename(folder)
    return folder


def node_settings(node: int, port: int, controllers: Mapping[int, int]) -> dict[str, object]:
    """For one node on 127.0.0.1. `controllers` has each node's port for the quorum."""
    copies = len(controllers)
    return {
        "node.id": node,
        "process.roles": "broker,controller",
        "controller.quorum.voters": ",".join(f"{n}@127.0.0.1:{p}" for n, p in controllers.items()),
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controllers[node]}",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
        "auto.create.topics.enable": "false",
        "default.replication.factor": copies,
        "min.insync.replicas": copies // 2 + 1,
        "offsets.topic.replication.factor": copies,
        "offsets.topic.num.partitions": copies,
        "transaction.state.log.replication.factor": copies,
        "transaction.state.log.min.isr": copies // 2 + 1,
        "transaction.state.log.num.partitions": copies,
        "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
        "group.initial.rebalance.delay.ms": 0,
        "log.cleaner.dedupe.buffer.size": 32 * 2**20,  # the default is a third of this heap
    }


def new_cluster_id() -> str:
    """The nodes of one cluster share it."""
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


class Broker:
    """One node, whose data, settings and log lie in `folder`."""

    def __init__(
        self, folder: Path, settings: Mapping[str, object], cluster_id: str | None = None
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.log = folder / "kafka.log"
        self.process: subprocess.Popen[bytes] | None = None
        self._java = ["java", *_JAVA_OPTIONS, "-cp", f"{libraries()}{os.sep}*"]
        self._properties = folder / "server.properties"
        data = (folder / "data").resolve()
        lines = {**settings, "log.dirs": data.as_posix()}
        self._properties.write_text("".join(f"{name}={value}\n" for name, value in lines.items()))
        if not (data / "meta.properties").exists():
            self._format(cluster_id or new_cluster_id())

    def start(self) -> None:
        """Start the process. It has its own session, so that Ctrl-C stops its clients first."""
        with self.log.open("wb") as log:
            command = [*self._java, "kafka.Kafka", str(self._properties)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)

    def wait_until_ready(self) -> None:
        """Return once the node takes requests."""
        deadline = time.monotonic() + _START_SECONDS
        while _STARTED not in self.log.read_bytes():
            if not self.process or self.process.poll() is not None or time.monotonic() > deadline:
                raise TransportError(f"Apache Kafka did not start: see {self.log}")
            time.sleep(0.1)

    def stop(self, seconds: float = 60) -> None:
        """Shut down cleanly, or after `seconds` by force."""
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(seconds)
            self.process.kill()
            self.process.wait()

    def _format(self, cluster_id: str) -> None:
        tool = [*self._java, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}"]
        with self.log.open("wb") as log:
            done = subprocess.run([*tool, "-c", self._properties], stdout=log, stderr=log)
        if done.returncode:
            raise TransportError(f"Apache Kafka did not start (it needs Java 17): see {self.log}")
