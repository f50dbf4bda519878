"""The services on Apache Kafka: delivery, topics, security and operating."""

import json
import signal
import socket
import urllib.request

import pytest

from chaos import SOURCE, run_through_chaos, shown_after_deletion
from conftest import FEED, free_port, lines, unbarb
from plugins_for_tests import Table
from stack import KEYWORDS, eventually, expected_sink, write_feed
from unbarb import check_sink
from unbarb.sinks.options import SinkOptions
from unbarb.sinks.topic import TopicSink
from unbarb_shared.transports.kafka import topics
from unbarb_shared.transports.kafka.cluster import connect
from unbarb_shared.transports.kafka.inspection import results


def test_the_sink_holds_what_run_gives_without_the_original_text(stack):
    services = [stack.start("classify"), stack.start("neutralize")]
    stack.command("extract", FEED)
    expected = expected_sink(FEED, KEYWORDS)
    assert stack.settled() == stack.wait_for(len(expected)) == expected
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


def test_topics_are_created_only_by_their_users_and_with_their_settings(stack):
    prefix = f"{stack.prefix}-new"
    where = ["--kafka", stack.broker.address, "--topic-prefix", prefix]

    def existing():
        return {
            name for name in stack.cluster.admin.list_topics(timeout=60).topics if prefix in name
        }

    unbarb("lag", *where)
    unbarb("dead", *where)
    assert b"there is no topic" in unbarb("tail", *where, status=1).stderr
    typo = ["--topic", f"raw={prefix}.typo", "--model", KEYWORDS]
    assert b"there is no topic" in unbarb("classify", *where, *typo, status=1).stderr
    assert not existing()

    unbarb("run", FEED, "--model", KEYWORDS, "--sink", f"topic:{where[1]}", *where[2:])
    assert existing() == {sink := f"{prefix}.moderated"}
    assert len(topics.partitions(stack.cluster, sink)) == 12
    assert topics.settings(stack.cluster, sink)["cleanup.policy"] == "compact"


@pytest.mark.parametrize(
    ("retention", "status", "said"), [(-1, 1, b"for ever"), (10**8, 0, b"is not compacted")]
)
def test_a_sink_topic_that_keeps_deleted_posts_is_noticed(stack, retention, status, said):
    stack.configure("moderated", cleanup_policy="delete", retention_ms=retention)
    topic = ["--sink", f"topic:{stack.broker.address}", "--topic-prefix", stack.prefix]
    assert said in unbarb("run", FEED, "--model", KEYWORDS, *topic, status=status).stderr


def test_sasl_over_tls_with_the_new_group_protocol(stack):
    stack.where[1] = stack.broker.secure_address
    env = {
        "UNBARB_KAFKA_OPTIONS__SECURITY_PROTOCOL": "SASL_SSL",
        "UNBARB_KAFKA_OPTIONS__SSL_CA_LOCATION": str(stack.broker.authority),
        "UNBARB_KAFKA_OPTIONS__SASL_MECHANISM": "PLAIN",
        "UNBARB_KAFKA_OPTIONS__SASL_USERNAME": "unbarb",
        "UNBARB_KAFKA_OPTIONS__SASL_PASSWORD": "hunter2",
        "UNBARB_KAFKA_OPTIONS__CONSUMER__GROUP_PROTOCOL": "consumer",
    }
    stack.start("classify", env=env)
    stack.start("neutralize", env=env)
    stack.produce(("app:1", {"text": "the damn build"}))
    assert stack.settled()["app:1"]["output"] == "the build"
    group = stack.cluster.group("classify")
    assert (
        stack.cluster.admin.describe_consumer_groups([group])[group].result().type.name
        == "CONSUMER"
    )

    env["UNBARB_KAFKA_OPTIONS__SASL_PASSWORD"] = "hunter3"
    refusal = unbarb("lag", *stack.where, "--connect-timeout", 2, env=env, status=1).stderr
    assert b"cannot reach Kafka" in refusal
    assert b"hunter3" not in refusal


@pytest.mark.parametrize(("model", "text"), [("Crashes", "hello"), ("Allergic", "poison")])
def test_a_broken_worker_stops_and_commits_nothing(stack, model, text):
    stack.produce(*[("app:1", {"text": text})] * 200)
    worker = stack.start("classify", "--model", f"plugins_for_tests:{model}", "--batch-wait", 1)
    assert worker.wait(90) == 1
    assert json.loads(stack.command("lag", "--json"))["classify"] == 200


def test_a_row_without_an_id_does_not_replace_another_runs_row(stack):
    for line in (b"first\n", b"second\n", b"first\n"):
        stack.command("extract", "-", input=line)
    stack.start("classify")
    stack.start("neutralize")
    assert sorted(result["output"] for result in stack.settled().values()) == ["first", "second"]


def test_a_record_too_large_for_kafka_is_an_error_result(stack):
    row = json.dumps({"id": 1, "text": "hi", "attachment": "x" * 1_500_000}).encode()
    stack.command("extract", "-", "--source", "app", input=row)
    stack.start("classify")
    stack.start("neutralize", "--no-transactions")
    assert "larger than" in stack.settled()["app:1"]["reason"]

    for role in ("scored", "moderated"):  # behind the running stages' backs
        stack.configure(role, max_message_bytes=3000 if role == "moderated" else 20_000)
    stack.produce(
        ("app:2", {"text": "long " * 1000}),
        ("app:3", {"text": "longer " * 5000}),
        *[(f"small:{number}", {"text": "hi"}) for number in range(300)],
    )
    actions = {key: result["action"] for key, result in stack.settled().items()}
    assert [actions.pop(f"app:{number}") for number in (1, 2, 3)] == ["error"] * 3
    assert list(actions.values()) == ["passed"] * 300


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_stalled_replica_writes_nothing_after_its_successor(stack, protocol):
    group = ["--kafka-option", f"consumer.group.protocol={protocol}"]
    stack.start("classify")
    stalled = stack.start("neutralize", *group, "--model", "plugins_for_tests:Freezes")
    stack.produce(("app:1", {"text": "the damn build"}))
    eventually(lambda: b"freezing" in stalled.log.read_bytes())
    stack.produce(("app:1", None))
    stack.start("neutralize", *group)
    assert stack.settled() == {"app:1": None}
    stalled.terminate()
    eventually(lambda: stalled.send_signal(signal.SIGCONT) or stalled.poll() == 0)
    stack.produce(("app:1", None))  # so that the reader below has seen all that came before
    eventually(lambda: stack.read_sink() and len(stack.sink_log) >= 3)
    stack.settled()
    assert b"was not committed" in stalled.log.read_bytes()
    assert stack.read_sink() == {"app:1": None}
    assert len(stack.sink_log) == len(stack.messages()) == 3  # not even an aborted message


def test_a_replica_that_stalls_inside_a_sink_repairs_it_even_when_told_to_stop(stack, tmp_path):
    database = tmp_path / "shown.db"
    shown, sink = Table(database).shown, stack.cluster.topic("moderated")
    post = {"schema_version": 1, "action": "passed", "output": "regretted"}
    stack.produce(("app:1", post), topic=sink)
    stalled = stack.start("deliver", "--sink", f"plugins_for_tests:FreezingTable:{database}")
    eventually(lambda: b"freezing" in stalled.log.read_bytes())
    stack.produce(("app:1", None), ("app:1", {**post, "id": "2"}), topic=sink)
    stack.start("deliver", "--sink", f"plugins_for_tests:Table:{database}")
    eventually(lambda: shown() == [("2", "regretted")])
    stalled.terminate()
    eventually(lambda: stalled.send_signal(signal.SIGCONT) or stalled.poll() == 0)
    assert shown() == [("2", "regretted")]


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
    eventually(lambda: 'unbarb_lag{stage="neutralize"} 0.0' in get("/metrics"))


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


def test_nothing_is_lost_or_brought_back_through_kills_stalls_and_compaction(stack, tmp_path):
    feed = tmp_path / "feed"
    write_feed(feed, 3000, seed=1, files=10)
    run_through_chaos(stack, feed, 3000, faults=6, seed=1, pause=1)
    expected = expected_sink(feed, stack.model, *SOURCE)
    assert stack.settled() == expected
    eventually(lambda: stack.read_sink() == expected)
    assert not shown_after_deletion(stack.sink_log, feed)
    assert stack.compacted() == {key: result for key, result in expected.items() if result}
