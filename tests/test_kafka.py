import json
import signal
import socket
import urllib.request

import pytest

from brokers import any_broker
from conftest import FEED, free_port, lines, unbarb
from plugins_for_tests import Table
from stack import KEYWORDS, Stack, eventually, expected_sink, run_through_chaos, write_feed
from unbarb import check_sink
from unbarb.sinks.options import SinkOptions
from unbarb.sinks.topic import TopicSink
from unbarb_shared.transports.kafka.cluster import connect
from unbarb_shared.transports.kafka.inspection import results


@pytest.fixture(scope="module")
def broker():
    with any_broker() as broker:
        yield broker


@pytest.fixture
def stack(broker, tmp_path):
    stack = Stack(broker, tmp_path)
    yield stack
    stack.close()


def test_the_sink_holds_what_run_gives_without_the_original_text(stack):
    stack.model = "default"
    services = [stack.start("classify"), stack.start("neutralize")]
    stack.command("extract", FEED)
    expected = expected_sink(FEED, "default")
    assert stack.wait_for(len(expected)) == expected
    tailed = lines(stack.command("tail", "--no-follow"))
    assert sorted(str(r["output"]) for r in tailed) == sorted(
        str(r["output"]) for r in expected.values()
    )
    for service in services:
        service.terminate()
        assert service.wait(60) == 0
        log = service.log.read_bytes()
        assert all({"time", "level", "stage", "message"} <= entry.keys() for entry in lines(log))
        assert b"idiot" not in log
    assert stack.is_drained()


def test_any_producer_can_post_edit_and_delete(stack):
    stack.produce(
        (None, {"id": 1, "text": "the damn build", "likes": 3}),
        ("app:2", {"text": "first"}),
        ("app:2", {"text": "second"}),
        ("app:3", {"text": "regretted"}),
        ("app:3", None),
    )
    assert json.loads(stack.command("lag", "--json"))["classify"] == 5
    stack.start("classify")
    stack.start("neutralize", "--sink-text")
    eventually(lambda: stack.read_sink() and len(stack.sink_log) == 5)
    first = stack.sink["kafka:1"]
    assert (first["text"], first["output"], first["meta"]) == (
        "the damn build",
        "the build",
        {"likes": 3},
    )
    assert (stack.sink["app:2"]["output"], stack.sink["app:3"]) == ("second", None)


def test_poison_is_isolated_and_can_be_sent_back(stack):
    stack.produce(
        ("app:1", {"text": "fine"}),
        ("app:1", b"\xff a garbled edit"),
        ("app:1", {"text": "a later edit"}),
        ("app:2", {"text": "poison"}),
        ("app:3", {"text": "also fine"}),
    )
    fragile = stack.start("classify", "--model", "plugins_for_tests:Allergic")
    stack.start("neutralize")
    eventually(lambda: stack.read_sink() and len(stack.sink_log) == 5)
    actions = {key: result["action"] for key, result in stack.sink.items()}
    assert actions == {"app:1": "passed", "app:2": "error", "app:3": "passed"}
    assert sorted(letter["key"] for letter in lines(stack.command("dead"))) == ["app:1", "app:2"]

    fragile.terminate()
    fragile.wait(60)
    stack.start("classify")
    assert b"Sent 1 back; left 1" in unbarb("redrive", *stack.where).stderr
    eventually(lambda: stack.read_sink()["app:2"]["action"] == "passed")
    assert stack.sink["app:1"]["output"] == "a later edit"
    assert stack.command("dead") == b""


@pytest.mark.parametrize(("model", "text"), [("Crashes", "hello"), ("Allergic", "poison")])
def test_a_broken_worker_stops_and_commits_nothing(stack, model, text):
    stack.produce(*[("app:1", {"text": text})] * 200)
    worker = stack.start("classify", "--model", f"plugins_for_tests:{model}", "--batch-wait", 1)
    assert worker.wait(90) == 1
    assert json.loads(stack.command("lag", "--json"))["classify"] == 200


def test_a_record_too_large_for_kafka_is_an_error_result(stack):
    row = json.dumps({"id": 1, "text": "hi", "attachment": "x" * 1_500_000}).encode()
    stack.command("extract", "-", "--source", "app", input=row)
    stack.start("classify")
    stack.start("neutralize")
    assert "larger than" in stack.wait_for(1)["app:1"]["reason"]


def test_a_stalled_replica_cannot_bring_back_a_deleted_post(stack, tmp_path):
    stack.start("classify")
    stalled = stack.start("neutralize", "--model", "plugins_for_tests:Freezes")
    stack.produce(("app:1", {"text": "the damn build"}))
    eventually(lambda: b"freezing" in stalled.log.read_bytes())
    stack.produce(("app:1", None))
    stack.start("neutralize")
    eventually(lambda: stack.read_sink().get("app:1", 0) is None)
    delivered = len(stack.sink_log)
    stalled.send_signal(signal.SIGCONT)
    eventually(lambda: stack.read_sink() and len(stack.sink_log) >= delivered + 2)
    assert stack.sink == {"app:1": None}


def test_metrics_and_probes(stack):
    port = free_port()
    stack.start("classify")
    stack.start("neutralize", "--metrics", port)
    stack.produce(("app:1", {"text": "the damn build"}))
    stack.wait_for(1)

    def get(path):
        return urllib.request.urlopen(f"http://127.0.0.1:{port}{path}").read().decode()

    assert (get("/healthz"), get("/readyz")) == ("OK", "OK")
    eventually(lambda: 'unbarb_posts_total{stage="neutralize"} 1.0' in get("/metrics"))
    assert 'unbarb_actions_total{action="rewritten",stage="neutralize"} 1.0' in get("/metrics")
    assert 'unbarb_lag{stage="neutralize"} 0.0' in get("/metrics")


def test_a_cluster_that_does_not_answer_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        where = ["--kafka", f"127.0.0.1:{silent.getsockname()[1]}", "--connect-timeout", 1]
        unreachable = unbarb("lag", *where, status=1).stderr
        misspelled = unbarb("lag", *where, "--kafka-option", "acks.ish=1", status=1).stderr
    assert b"cannot reach Kafka" in unreachable.splitlines()[-1]
    assert b'No such configuration property: "acks.ish"' in misspelled


def test_a_password_that_kafkas_own_message_quotes_is_hidden():
    # librdkafka quotes a value that it refuses, as when two secrets' variables are mixed up.
    env = {
        f"UNBARB_KAFKA_OPTIONS__{key}": "hunter2" for key in ("SASL_PASSWORD", "SECURITY_PROTOCOL")
    }
    refusal = unbarb("lag", "--kafka", f"127.0.0.1:{free_port()}", env=env, status=1).stderr
    assert b'Invalid value "[hidden]"' in refusal
    assert b"hunter2" not in refusal


def test_deliver_commits_only_what_its_sinks_took_and_goes_on_after_a_restart(stack, tmp_path):
    out, database = tmp_path / "out.jsonl", tmp_path / "shown.db"
    sinks = ["-o", out, "--sink", f"plugins_for_tests:Table:{database}"]

    def send(*rows):
        feed = "".join(json.dumps(row) + "\n" for row in rows).encode()
        topic = ["--sink", f"topic:{stack.broker.address}", "--topic-prefix", stack.prefix]
        unbarb("run", "-", "--source", "app", "--model", KEYWORDS, *topic, input=feed)

    def deliver_until(expected):
        worker = stack.start("deliver", *sinks)
        eventually(lambda: Table(database).shown() == expected)
        worker.terminate()
        assert worker.wait(60) == 0

    send({"id": 1, "text": "the damn build"}, {"id": 2, "text": "regretted"})
    assert "text" not in stack.wait_for(2)["app:1"]
    assert stack.start("deliver", "--sink", "plugins_for_tests:Refuses").wait(90) == 1
    deliver_until([("1", "the build"), ("2", "regretted")])
    out.write_bytes(out.read_bytes() + b'{"half a line')
    send({"id": 2, "op": "delete"})
    deliver_until([("1", "the build")])
    written = sorted((result["id"], result["op"]) for result in lines(out.read_bytes()))
    assert written == [("1", "post"), ("2", "delete"), ("2", "post")]


def test_the_topic_conforms_as_a_sink(stack):
    options = SinkOptions(kafka=stack.broker.address, topic_prefix=stack.prefix)

    def shown():
        latest = {result.id: result for result in results(connect(options), follow=False)}
        return [(id, result.output) for id, result in latest.items()]

    check_sink(lambda: TopicSink(options=options), shown)


def test_nothing_is_lost_through_crashes_and_an_outage(stack, tmp_path):
    feed = tmp_path / "feed.jsonl"
    write_feed(feed, 5000, seed=1, seconds=12)
    sink = run_through_chaos(stack, feed, kills_of_each=2, seed=1, pause=1)
    assert sink == expected_sink(feed, KEYWORDS)
