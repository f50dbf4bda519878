import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from unbarb import Moderator

ROOT = Path(__file__).parent.parent
FEED = ROOT / "examples" / "feed.jsonl"
COMMAND = [sys.executable, "-m", "unbarb"]
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("UNBARB_")},
    "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT / "tests"), os.getenv("PYTHONPATH")])),
    "PYTHONUNBUFFERED": "1",  # as in most containers, and the harder case for whole lines
}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("fuzz", max_examples=20_000, deadline=5000, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def moderator():
    return Moderator()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def page(request):
    from browsers import browser

    with browser(request.param) as page:
        yield page


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """One Apache Kafka for all the tests."""
    import brokers

    brokers.skip_without_java()
    with brokers.compose_broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def stack(broker, tmp_path):
    from stack import Stack

    stack = Stack(broker, tmp_path)
    yield stack
    stack.close()


@pytest.fixture(scope="session")
def postgresql():
    from databases import running_postgresql

    with running_postgresql() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The address of an empty review queue."""
    if request.param == "sqlite":
        return str(tmp_path / "queue.db")
    return request.getfixturevalue("postgresql").new_database()


@pytest.fixture
def receiver():
    from receivers import receiving

    with receiving() as receiver:
        yield receiver


def unbarb(*arguments, input=b"", env=None, cwd=None, status=0):
    """Run the real command, and check that it ends as expected and without a traceback."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=input,
        capture_output=True,
        env={**ENVIRONMENT, **(env or {})},
        cwd=cwd,
        timeout=120,
    )
    assert done.returncode == status, done.stderr.decode()
    assert b"Traceback" not in done.stderr
    return done


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def rows(*posts):
    return "".join(json.dumps(post) + "\n" for post in posts).encode()


def lines(output):
    return [json.loads(line) for line in output.splitlines()]
