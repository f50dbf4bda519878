"""A server that feeds sinks goes on in its inputs where it stopped."""

import subprocess
from contextlib import contextmanager

import pytest

from conftest import COMMAND, ENVIRONMENT, lines, rows, unbarb
from receivers import SIGNING
from serving import TAGGED, serving

LIVE = "plugins_for_tests:Live"


@pytest.fixture
def env(tmp_path):
    return {"XDG_STATE_HOME": str(tmp_path / "state"), **SIGNING}


@pytest.fixture
def serve(tmp_path, env):
    """Serves until the inputs have ended."""

    @contextmanager
    def serve(*arguments):
        with serving(*arguments, "--model", TAGGED, env=env, cwd=tmp_path) as server:
            with server.events() as events:
                last = next(event for event in events if event["status"] != "live")
            assert last["status"] == "ended", last["problem"]
            server.posts = last["totals"].get("posts", 0)
            yield server
            server.terminate()
            assert server.wait(60) == 0

    return serve


def test_the_posts_that_came_while_the_server_was_down_reach_its_sinks(serve, tmp_path):
    command = LIVE, "--sink", "file:out.jsonl", "--source-option"
    with serve(*command, "last=1") as server:
        server.moderate(posts=[{"id": "sent", "text": "hello"}])
    with serve(*command, "last=3"):
        pass
    assert [r["id"] for r in lines((tmp_path / "out.jsonl").read_bytes())] == [
        "1",
        "sent",
        "2",
        "3",
    ]


def test_a_restart_does_not_bring_back_a_files_deleted_post(serve, receiver, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(rows({"id": 1, "text": "hello"}))
    command = "a.jsonl", "--source", "forum", "--webhook", receiver.url
    with serve(*command) as server:
        server.moderate(posts=[{"source": "forum", "id": 1, "op": "delete"}])
    with serve(*command):
        pass
    assert receiver.results and receiver.shown() == {}


def test_a_file_is_read_again_for_other_sinks_for_none_or_on_request(serve, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(rows({"id": 1, "text": "hello"}))
    one, other = ["--sink", "file:one.jsonl"], ["--sink", "file:other.jsonl"]
    for options in (one, other, [*one, "--no-resume"], [], []):
        with serve("a.jsonl", *options) as server:
            assert server.posts == 1, options


def test_a_server_whose_sink_has_failed_is_not_healthy(tmp_path, env):
    (tmp_path / "a.txt").write_text("hello\n")
    sink = "--sink", "plugins_for_tests:Disconnected"
    with serving("a.txt", *sink, "--model", TAGGED, env=env, cwd=tmp_path) as server:
        with server.events() as events:
            assert next(e for e in events if e["status"] != "live")["status"] == "failed"
        assert server.client.get("/healthz").status_code == 503


def test_two_runs_cannot_share_a_position(env):
    command = ["extract", LIVE, "--source-option", "quiet_seconds=90"]
    first = subprocess.Popen([*COMMAND, *command], env=ENVIRONMENT | env, stdout=subprocess.PIPE)
    with first:
        try:
            assert first.stdout.readline()
            assert b"another run is writing" in unbarb("extract", LIVE, env=env, status=1).stderr
        finally:
            first.kill()


def test_a_post_deleted_through_the_api_leaves_the_live_view(serve, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(rows({"id": 1, "text": "hello"}, {"id": 2, "text": "hi"}))
    with serve("a.jsonl", "--source", "forum") as server:
        server.moderate(posts=[{"source": "forum", "id": 1, "op": "delete"}])
        with server.events() as events:
            assert [result["id"] for result in next(iter(events))["results"]] == ["2"]
