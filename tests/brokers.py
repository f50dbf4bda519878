"""Apache Kafka for the tests and the benchmarks."""

import os
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import trustme
import yaml
from cryptography.hazmat.primitives import serialization

from conftest import ROOT
from unbarb.local_kafka.broker import VERSION, Broker, free_port, new_cluster_id, node_settings

LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule"
# So that one small broker starts quickly, compacts at once and soon gives up on a stalled replica.
QUICK = {
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
    "log.cleaner.dedupe.buffer.size": 2**24,
    "log.cleaner.backoff.ms": 500,
    "log.index.size.max.bytes": 2**16,
    "group.consumer.min.session.timeout.ms": 6000,
    "group.consumer.session.timeout.ms": 6000,
    "group.consumer.min.heartbeat.interval.ms": 500,
    "group.consumer.heartbeat.interval.ms": 500,
}


def skip_without_java():
    if not (shutil.which("java") and shutil.which("mvn")):
        stop = pytest.fail if os.environ.get("REQUIRE_KAFKA") else pytest.skip
        stop("the tests on Apache Kafka need java and mvn on PATH")


@contextmanager
def running(nodes):
    try:
        for node in nodes:
            node.start()
        for node in nodes:
            node.wait_until_ready()
        yield
    finally:
        for node in nodes:
            node.stop(0)


def distinct_ports(count):
    ports = set()
    while len(ports) < count:
        ports.add(free_port())
    return list(ports)


@contextmanager
def compose_broker(folder):
    """With the compose file's settings, moved to loopback, and a listener for SASL over TLS."""
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["kafka"]
    assert service["image"] == f"apache/kafka:{VERSION}"
    inside, outside, controller, secure = distinct_ports(4)
    moves = {":29092": inside, ":9092": outside, ":9093": controller}
    settings = {}
    for variable, given in service["environment"].items():
        value = str(given).replace("://kafka:", "://:").replace("://:", "://127.0.0.1:")
        for old, port in moves.items():
            value = value.replace(old, f":{port}")
        name = variable.removeprefix("KAFKA_").lower().replace("_", ".")
        settings[name] = value.replace("localhost", "127.0.0.1")

    authority = trustme.CA(key_type=trustme.KeyType.RSA)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    (folder / "broker.pem").write_bytes(pkcs8_bundle(authority.issue_cert("127.0.0.1")))
    for name in ("listeners", "advertised.listeners"):
        settings[name] += f",SECURE://127.0.0.1:{secure}"
    settings["listener.security.protocol.map"] += ",SECURE:SASL_SSL"
    settings |= {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.secure.plain.sasl.jaas.config": f'{LOGIN} required user_unbarb="hunter2";',
    }
    nodes = [Broker(folder, settings | QUICK)]
    with running(nodes):
        yield SimpleNamespace(
            nodes=nodes,
            address=f"127.0.0.1:{outside}",
            secure_address=f"127.0.0.1:{secure}",
            authority=folder / "authority.pem",
        )


def pkcs8_bundle(certificate):
    """Kafka reads a private key only in this form."""
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return pem + certificate.cert_chain_pems[0].bytes()


@contextmanager
def replicated_cluster(folder, size):
    """Every topic has a copy on each of `size` brokers."""
    ports, id = distinct_ports(2 * size), new_cluster_id()
    controllers = dict(enumerate(ports[size:]))
    nodes = [
        Broker(folder / f"broker{n}", QUICK | node_settings(n, ports[n], controllers), id)
        for n in range(size)
    ]
    with running(nodes):
        yield SimpleNamespace(nodes=nodes, address=",".join(f"127.0.0.1:{p}" for p in ports[:size]))
