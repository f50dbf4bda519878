"""Moderators' decisions reach the sinks of `run` and the server. For Kafka: test_kafka_sinks.py."""

import csv
import subprocess
from contextlib import closing

import pytest

from conftest import COMMAND, ENVIRONMENT, free_port, lines, rows, unbarb
from moderators import THREAT, rule
from receivers import SIGNING
from serving import serving
from stack import KEYWORDS, eventually
from unbarb import Result
from unbarb.sinks.decisions import DecisionCarrier
from unbarb.sinks.group import open_service_sinks
from unbarb.sinks.options import SinkOptions


@pytest.fixture
def hook(receiver, tmp_path):
    return ["--webhook", receiver.url, "--webhook-backlog", tmp_path / "backlog.db"]


def threats(*ids):
    return [{"id": id, "text": THREAT} for id in ids]


def test_a_resumed_run_has_each_decision_once_in_each_sink(receiver, hook, tmp_path):
    database = tmp_path / "review.db"
    feed, out = tmp_path / "feed.jsonl", tmp_path / "out.jsonl"
    early, late = {"created_at": "2024-01-01T00:00Z"}, {"created_at": "2024-01-02T00:00Z"}
    feed.write_bytes(rows(*(post | early for post in threats(1, 2)), {"text": "hi", **late}))
    run = ["run", feed, "--source", "app", "--model", KEYWORDS, "-o", out, "--review", database]
    paused = subprocess.Popen([*COMMAND, *run, *hook, "--pace", "1"], env=ENVIRONMENT | SIGNING)
    try:
        eventually(lambda: len(receiver.results) == 2)
        rule(database, 1, "release")
        eventually(lambda: receiver.shown() == {"1": THREAT})
        paused.terminate()
        paused.wait(90)
    finally:
        paused.kill()
    rule(database, 2, "edit", output="I am cross")
    unbarb(*run, *hook, "--resume", env=SIGNING)
    outputs = [None, None, THREAT, "I am cross", "hi"]
    assert [result["output"] for result in lines(out.read_bytes())] == outputs
    assert sorted(str(r["output"]) for r in receiver.results) == sorted(map(str, outputs))

    unbarb(*run)  # a replay gives one row for each post, with the decisions applied
    assert [result["output"] for result in lines(out.read_bytes())] == outputs[2:]


def test_a_table_shows_decisions_and_the_server_never_replaces_a_finished_one(tmp_path):
    database, table = tmp_path / "review.db", tmp_path / "out.csv"
    run = ["run", "-", "--source", "app", "--model", KEYWORDS, "--review", database]
    unbarb(*run, input=rows(*threats(1, 2)))
    rule(database, 2, "release")
    unbarb(*run, "-o", table, input=rows(*threats(1, 2)))
    serve = ["serve", "--port", free_port(), "--review", database, "--sink", f"file:{table}"]
    assert b"cannot add to the finished table" in unbarb(*serve, status=1).stderr
    written = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [(row["output"], row["decision"]) for row in written] == [("", ""), (THREAT, "release")]


def test_the_server_sends_what_stands_and_nothing_that_was_overtaken(receiver, hook, database):
    common = ["--model", KEYWORDS, "--review", database]

    def elsewhere(*posts):
        unbarb("run", "-", "--source", "app", *common, input=rows(*posts))

    def send(*posts):
        answer = server.moderate(posts=[{"source": "app", **post} for post in posts])
        return [result["output"] for result in answer.json()["results"]]

    elsewhere(*threats(1, 2, 3, 4))
    for id in (1, 2, 3, 4):
        rule(database, id, "release")
    elsewhere({"id": 2, "op": "delete"}, {"id": 3, "text": "sorry"})
    with serving(*common, *hook, env=SIGNING) as server:
        eventually(lambda: receiver.shown() == {"1": THREAT, "4": THREAT})
        assert send(*threats(1)) == [THREAT]
        rule(database, 1, "undo")
        eventually(lambda: receiver.shown() == {"4": THREAT})

        elsewhere({"id": 4, "op": "delete"})  # the site has the release, so it needs this too
        eventually(lambda: receiver.shown() == {})
        assert send(*threats(4)) == [None]

        rule(database, 1, "release")
        eventually(receiver.shown)
        send({"id": 1, "op": "delete"}, {"id": 1, "text": "written anew"})
        eventually(lambda: "written anew" in receiver.outputs("1"))
        server.terminate()
        assert server.wait(90) == 0
    assert receiver.shown() == {"1": "written anew"}
    assert receiver.outputs("2") == receiver.outputs("3") == []
    assert not any("text" in result for result in receiver.results)


def test_a_post_that_was_deleted_once_before_is_deleted_again(tmp_path):
    out, deletion = tmp_path / "out.jsonl", Result.deletion("app", "1")
    held = Result(source="app", id="1", text=THREAT, action="withheld", review="withheld")
    options = SinkOptions(sink=[f"file:{out}"], review=str(tmp_path / "review.db"))
    with closing(open_service_sinks(options, [])) as sinks:
        carrier = DecisionCarrier(sinks, options)
        sinks.deliver([deletion, held])
        rule(options.review, 1, "release")
        carrier.carry()
        sinks.review.admit([deletion])  # as another process would
        carrier.carry()
    assert [result["output"] for result in lines(out.read_bytes())] == [None, None, THREAT, None]


def test_the_server_answers_through_an_outage_and_a_kill_loses_nothing(receiver, hook, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text('[community.kids]\nblock = ["beer"]')
    posts = [{"id": name, "community": name, "text": "a beer"} for name in ("kids", "pub")]
    arguments = ["--model", KEYWORDS, "--policy", policy, *hook]
    receiver.answer = lambda results: 503
    with serving(*arguments, env=SIGNING) as server:
        results = server.moderate(posts=posts).json()["results"]
    assert [result["action"] for result in results] == ["withheld", "passed"]
    receiver.answer = lambda results: 204
    with serving(*arguments, env=SIGNING):
        eventually(lambda: len(receiver.results) == 2)
    assert receiver.shown() == {"pub": "a beer"}
