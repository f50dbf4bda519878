"""What leaves the Kafka stack: the webhook, moderators' decisions, and deletions that must last."""

import json
import signal
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition

from conftest import lines, rows
from moderators import THREAT, rule
from plugins_for_tests import Table
from receivers import SIGNING
from stack import eventually
from unbarb_shared.transports.kafka.sender import Outgoing, TransactionalSender

POST = {"schema_version": 1, "action": "passed", "output": "regretted"}


def outputs(stack, key, role="moderated", field="output"):
    messages = stack.messages(stack.cluster.topic(role))
    return [m.value() and json.loads(m.value())[field] for m in messages if m.key() == key]


def test_a_decision_reaches_every_sink_and_overtakes_nothing(stack, receiver, tmp_path):
    database, policy = tmp_path / "review.db", tmp_path / "policy.toml"
    policy.write_text('[community.kids]\nblock = ["beer"]')
    neutralize = ["neutralize", "--review", database, "--policy", policy]
    stack.start("classify")
    stack.start("deliver", "--webhook", receiver.url, env=SIGNING)
    first = stack.start(*neutralize)
    stack.produce(
        *[(f"app:{id}", {"text": THREAT}) for id in (1, 2, 3)],
        *[(f"app:{name}", {"text": "a beer", "community": name}) for name in ("kids", "pub")],
    )
    assert stack.settled()["app:kids"]["reason"] == "blocked word"
    rule(database, 1, "release")
    eventually(lambda: receiver.shown() == {"1": THREAT, "pub": "a beer"})

    # These decisions are made while the queue has yet to hear of the deletion and the edit.
    stack.stop(first)
    stack.produce(("app:1", {"text": THREAT}), ("app:2", None), ("app:3", {"text": "sorry"}))
    eventually(lambda: len(stack.messages(stack.cluster.topic("scored"))) == 9)
    for id in (2, 3, "kids"):
        rule(database, id, "release")
    stack.start(*neutralize)
    expected = {"1": THREAT, "3": "sorry", "kids": "a beer", "pub": "a beer"}
    eventually(lambda: receiver.shown() == expected)
    assert stack.settled()["app:1"]["decision"] == "release"
    assert outputs(stack, b"app:1") == [None, THREAT, THREAT]
    assert outputs(stack, b"app:2") == [None, None]
    assert outputs(stack, b"app:3") == [None, "sorry"]
    assert not any(
        {b"text", b"sequence"} & {*m.value().split(b'"')} for m in stack.messages() if m.value()
    )


def test_deliver_outlasts_an_outage_a_kill_and_a_refusal(stack, receiver):
    sink = stack.cluster.topic("moderated")
    stack.produce(("app:1", POST), ("app:1", None), ("app:2", POST), ("app:3", POST), topic=sink)

    def hangs_on_the_deletion(results):
        if all(result["op"] == "post" for result in results):
            return 422 if any(result["id"] == "2" for result in results) else 204
        receiver.results += results
        return None

    receiver.answer = hangs_on_the_deletion
    doomed = stack.start("deliver", "--webhook", receiver.url, env=SIGNING)
    eventually(lambda: None in receiver.outputs("1"))
    doomed.kill()
    before = len(receiver.results)
    stopped = stack.start("deliver", "--webhook", receiver.url, env=SIGNING)
    eventually(lambda: len(receiver.results) > before + 1)
    stack.stop(stopped)  # it does not wait for the outage to end

    receiver.answer = lambda results: 422 if any(r["id"] == "2" for r in results) else 204
    stack.start("deliver", "--webhook", receiver.url, env=SIGNING)
    stack.produce(("app:1", {**POST, "id": "last"}), topic=sink)
    eventually(lambda: receiver.shown() == {"3": "regretted", "last": "regretted"})
    assert receiver.outputs("1").count("regretted") == 1
    letters = eventually(lambda: lines(stack.command("dead")))
    assert {(letter["key"], letter["reason"]) for letter in letters} == {
        ("app:2", "the webhook refused it with HTTP 422")
    }
    assert b"hunter2" not in doomed.log.read_bytes() + stopped.log.read_bytes()


def test_a_late_write_that_is_never_repaired_loses_to_the_deletion(stack, tmp_path):
    table, sink = Table(database := tmp_path / "shown.db"), stack.cluster.topic("moderated")
    stack.produce(("app:1", POST), topic=sink)
    stalled = stack.start("deliver", "--sink", f"plugins_for_tests:DiesAfterLateWrite:{database}")
    eventually(lambda: b"freezing" in stalled.log.read_bytes())
    stack.produce(("app:1", None), ("app:1", {**POST, "id": "2"}), topic=sink)
    stack.start("deliver", "--sink", f"plugins_for_tests:Sequenced:{database}")
    eventually(lambda: table.shown() == [("2", "regretted")])
    eventually(lambda: stalled.send_signal(signal.SIGCONT) or stalled.poll() == -signal.SIGKILL)
    assert len(table.database.execute("SELECT * FROM seen WHERE id = '1'").fetchall()) == 3
    assert table.shown() == [("2", "regretted")]


def test_no_transaction_holds_a_post_and_its_deletion(stack):
    """So an aborted one, which most readers see, cannot show a post after its deletion."""
    post = {"schema_version": 1, "text": "", "error": "needs no model"}
    stack.produce(("app:1", post), ("app:1", None), topic=stack.cluster.topic("scored"))
    stack.start("neutralize", "--batch-wait", 1)
    eventually(lambda: len(stack.messages()) == 2)
    first, tombstone = stack.messages()
    assert (tombstone.value(), tombstone.offset() - first.offset()) == (None, 2)  # a commit marker


@pytest.mark.parametrize("then_resumed", [False, True])
def test_a_killed_extract_sends_no_post_after_its_deletion(stack, tmp_path, then_resumed):
    feed = tmp_path / "feed.jsonl"
    feed.write_bytes(
        rows(
            {"id": 1, "text": "regretted", "created_at": "2024-01-01T00:00Z"},
            {"id": 1, "op": "delete"},
            {"id": 2, "text": "a day later", "created_at": "2024-01-02T00:00Z"},
        )
    )
    extract = ["extract", feed, "--source", "app"]
    doomed = stack.start(*extract, "--pace", 1, "--batch-wait", 1)
    eventually(lambda: "delete" in outputs(stack, b"app:1", "raw", "op"))
    doomed.kill()
    stack.command(*extract, *(["--resume", "--state", tmp_path / "state"] if then_resumed else []))
    assert outputs(stack, b"app:1", "raw", "op").count("post") == 1
    assert outputs(stack, b"app:2", "raw", "op") == ["post"]
    stack.command(*extract)  # that run finished, so this one is a replay
    assert outputs(stack, b"app:2", "raw", "op") == ["post", "post"]


def test_a_replica_that_is_fenced_while_it_writes_goes_on(stack):
    sink = stack.cluster.topic("moderated")
    sender = TransactionalSender(stack.cluster, {sink: "moderated"}, "neutralize")
    offsets = [TopicPartition(stack.cluster.topic("scored"), 0, 0)]
    messages = [Outgoing(sink, f"app:{id}", b"{}", []) for id in range(20)]

    def fenced_first():  # as when a stall outlasts the transaction
        stack.cluster.producer({}, {"transactional.id": sender._id}).init_transactions(90)
        yield from messages

    with closing(stack.cluster.consumer("neutralize")) as consumer:
        member = consumer.consumer_group_metadata()
        assert not sender.commit(fenced_first(), offsets, member)
        assert sender.commit(messages, offsets, member)
    assert len(stack.messages()) == len(messages)
