"""The deployment files are valid, and the commands in them work as local processes."""

import json
import re
import shutil
import socket
import subprocess
from itertools import islice
from pathlib import Path

import httpx
import pytest
import yaml

from brokers import skip_without_java
from conftest import COMMAND, ENVIRONMENT, FEED, ROOT, free_port
from stack import KEYWORDS, eventually
from unbarb_shared.worker.monitoring import Metrics

MODERATOR = "ann:a-key"


def rendered(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]} on PATH")
    return list(yaml.safe_load_all(subprocess.check_output(command, cwd=ROOT)))


@pytest.fixture
def compose_commands(tmp_path, monkeypatch):
    """Each service's arguments and variables, with a folder in place of its volume."""
    monkeypatch.setenv("UNBARB_MODERATOR_KEYS", MODERATOR)
    [project] = rendered("docker-compose", "--profile", "gpu", "config")
    services = project["services"].values()
    assert all(port["host_ip"] == "127.0.0.1" for s in services for port in s.get("ports", ()))
    ours = [service for service in services if "build" in service]
    for service in ours:
        env = service["environment"]
        if service["command"][0] in ("neutralize", "serve"):
            [volume] = service["volumes"]
            assert volume["target"] in (ROOT / "deploy/Dockerfile").read_text()
            inside = Path(env["UNBARB_REVIEW"]).relative_to(volume["target"])
            (tmp_path / volume["source"]).mkdir(exist_ok=True)
            env["UNBARB_REVIEW"] = str(tmp_path / volume["source"] / inside)
    return [(s["command"], s["environment"]) for s in ours if "profiles" not in s]


@pytest.fixture
def kubernetes_commands(postgresql):
    """Each pod's arguments, and the variables that it takes from the queue's secret."""
    secret = {"url": postgresql.new_database(), "moderator-keys": MODERATOR}
    objects = rendered("kustomize", "build", "deploy/kubernetes")
    pods = [o["spec"]["template"]["spec"] for o in objects if o["kind"] in ("Deployment", "Job")]
    assert all(pod["securityContext"]["runAsNonRoot"] for pod in pods)

    def variables(container):
        taken = container.get("env", ())
        return {v["name"]: secret[v["valueFrom"]["secretKeyRef"]["key"]] for v in taken}

    return [(c["args"], variables(c)) for pod in pods for c in pod["containers"]]


def on_loopback(argument):
    """A test must not listen on the machine's other addresses, or on a fixed port."""
    return argument.replace("0.0.0.0", "127.0.0.1").replace("9100", str(free_port()))


@pytest.mark.parametrize("commands", ["compose_commands", "kubernetes_commands"])
def test_the_commands_carry_the_example_feed_to_the_page(commands, stack, monkeypatch, request):
    monkeypatch.chdir(ROOT)
    port = free_port()
    started = {
        command[0]: stack.start(*map(on_loopback, command), env=env | {"UNBARB_PORT": str(port)})
        for command, env in request.getfixturevalue(commands)
    }
    assert sorted(started) == ["classify", "extract", "neutralize", "serve"]
    assert stack.wait_for(14)["example:2"]["output"] == "Fix the build."
    eventually(lambda: b"Listening" in started["serve"].log.read_bytes())
    assert is_on_the_live_page("Fix the build.", port)
    queue = f"http://127.0.0.1:{port}/v1/review"
    assert httpx.get(queue, timeout=60).status_code == 401
    stack.produce(("forum:1", {"source": "forum", "id": "1", "text": "I'll stab you"}))
    [item] = eventually(lambda: httpx.get(f"{queue}?key=a-key", timeout=60).json()["items"])
    assert (item["kind"], item["text"]) == ("threat", "I'll stab you")


def is_on_the_live_page(output, port):
    with httpx.stream("GET", f"http://127.0.0.1:{port}/v1/stream?key=a-key", timeout=60) as events:
        return any(output in line for line in islice(events.iter_lines(), 400))


def test_keda_is_given_a_name_that_resolves_from_any_namespace():
    objects = rendered("kustomize", "build", "deploy/kubernetes")
    triggers = [o["spec"]["triggers"][0] for o in objects if o["kind"] == "ScaledObject"]
    assert [".svc." in t["metadata"]["bootstrapServers"] for t in triggers] == [True, True]


def test_up_starts_kafka_and_the_whole_stack_and_stops_them(tmp_path):
    skip_without_java()
    port, kafka_port, log = free_port(), free_port(), tmp_path / "log"
    where = ["--port", port, "--kafka-port", kafka_port, "--kafka-folder", tmp_path / "kafka"]
    with log.open("wb") as stderr:
        command = [*COMMAND, "up", FEED, *map(str, where)]
        env = {**ENVIRONMENT, "UNBARB_MODEL": KEYWORDS, "UNBARB_CONNECT_TIMEOUT": "120"}
        env["UNBARB_REVIEW"] = str(tmp_path / "queue.db")
        up = subprocess.Popen(command, env=env, stderr=stderr)
    try:
        eventually(lambda: b"Listening" in log.read_bytes() or up.poll() is not None, 400)
        assert is_on_the_live_page("Fix the build.", port)
        assert httpx.get(f"http://127.0.0.1:{port}/v1/review", timeout=60).is_success
    finally:
        up.terminate()
        status = up.wait(180)
    assert status == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", kafka_port))


def test_the_dashboard_asks_only_for_metrics_that_exist():
    panels = json.loads((ROOT / "deploy/grafana-dashboard.json").read_text())["panels"]
    asked = {name for p in panels for name in re.findall(r"unbarb_\w+", p["targets"][0]["expr"])}
    assert asked <= set(re.findall(r"unbarb_\w+", Metrics("classify").exposition().decode()))
