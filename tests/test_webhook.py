"""`--webhook`, against a real receiver. Its Kafka side is in test_kafka_sinks.py."""

import random
import subprocess
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import COMMAND, ENVIRONMENT, FEED, lines, rows, unbarb
from receivers import SECRET, SIGNING
from stack import KEYWORDS, eventually
from unbarb import Post, Result
from unbarb.sinks.options import SinkOptions
from unbarb.sinks.webhook import courier, queued
from unbarb.sinks.webhook.direct import DirectWebhook
from unbarb.sinks.webhook.queued import QueuedWebhook
from unbarb_shared.records import next_sequence, numbered
from unbarb_shared.transports.local import IteratorInbox


@pytest.fixture
def backlog(tmp_path):
    return tmp_path / "backlog.db"


@pytest.fixture
def hook(receiver, backlog):
    return ["--model", KEYWORDS, "--webhook", receiver.url, "--webhook-backlog", str(backlog)]


@pytest.fixture
def options(receiver, backlog, monkeypatch):
    monkeypatch.setattr(courier, "_LONGEST_PAUSE_SECONDS", 0.002)
    return SinkOptions(
        webhook=receiver.url, webhook_secret=SECRET, webhook_backlog=backlog, webhook_batch=7
    )


def passed(id, output="hello"):
    return Result(source="app", id=str(id), action="passed", output=output)


def test_a_run_sends_what_it_writes_and_the_text_only_when_asked(receiver, tmp_path):
    env = SIGNING | {"XDG_STATE_HOME": str(tmp_path)}
    command = ["run", FEED, "--model", KEYWORDS, "--webhook", receiver.url]
    assert unbarb(*command, env=env).stdout == b""
    assert not any({"text", "meta"} & result.keys() for result in receiver.results)
    before, receiver.results = receiver.results, []

    written = lines(unbarb(*command, "--sink", "stdout", "--sink-text", env=env).stdout)
    received = sorted(receiver.results, key=lambda result: result["sequence"])
    assert received[0]["sequence"] > max(result["sequence"] for result in before)
    assert [{**result, "sequence": 0} for result in received] == [
        {**result, "sequence": 0} for result in written
    ]


@pytest.mark.parametrize("kind", ["queued", "direct"])
@pytest.mark.parametrize("seed", range(3))
def test_each_post_only_moves_forward_whatever_the_receiver_does(receiver, options, kind, seed):
    rng, sent = random.Random(seed), []
    for number in range(300):
        id = str(rng.randrange(60))
        sent.append(Result.deletion("app", id) if rng.random() < 0.2 else passed(id, str(number)))

    def answer(results):
        status = rng.choice([204, 204, 204, 204, 429, 503, None, "lost"])
        if status == "lost":  # the site took them, and its answer never came
            receiver.results += results
        return None if status == "lost" else status

    receiver.answer = answer
    sink = QueuedWebhook(options, []) if kind == "queued" else DirectWebhook(options)
    sink.caller = SimpleNamespace(pause=lambda seconds: not threading.Event().wait(seconds))
    with closing(sink):
        for start in range(0, len(sent), 100):
            sink.deliver(numbered(sent[start : start + 100], next_sequence()))
    latest = {result.id: result.output for result in sent}
    assert receiver.shown() == {id: output for id, output in latest.items() if output}
    for id in latest:
        order = [result["sequence"] for result in receiver.results if result["id"] == id]
        assert order == sorted(order)
    if kind == "direct":
        assert len({result["sequence"] for result in receiver.results}) == len(sent)


def test_a_retry_keeps_its_id_and_either_of_two_secrets_verifies_it(receiver, options):
    receiver.answer = lambda results: 503 if len(receiver.requests) < 3 else 200
    rotating = options.model_copy(update={"webhook_secret": ["whsec_" + "A" * 32, SECRET]})
    with closing(QueuedWebhook(rotating, [])) as sink:
        sink.deliver([passed(1)])
        eventually(receiver.shown)
    assert len({headers["webhook-id"] for headers, _ in receiver.requests}) == 1
    assert len(receiver.requests) == 3


def test_a_run_is_not_held_up_by_an_outage_and_a_kill_loses_nothing(
    receiver, hook, backlog, tmp_path
):
    receiver.answer, out = lambda results: 503, tmp_path / "out.jsonl"
    run = subprocess.Popen(
        [*COMMAND, "run", "-", "--source", "app", "-o", out, *hook],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=ENVIRONMENT | SIGNING,
    )
    try:
        run.stdin.write(rows({"id": 1, "text": "the damn build"}, {"id": 2, "text": "regretted"}))
        run.stdin.flush()
        log = run.stderr.readline()
        assert b"HTTP 503; trying again" in log
        assert b"regretted" in backlog.read_bytes()
        run.stdin.write(rows({"id": 2, "op": "delete"}))
        run.stdin.flush()
        eventually(lambda: b"regretted" not in backlog.read_bytes())
        eventually(lambda: not backlog.with_name("backlog.db-journal").exists())
    finally:
        run.kill()
    log += run.communicate()[1]
    assert len(lines(out.read_bytes())) == 3
    assert not any(private in log for private in (b"hunter2", b"build", SECRET[6:].encode()))

    receiver.answer = lambda results: 204
    unbarb("run", "-", *hook, env=SIGNING)
    assert (receiver.outputs("1"), receiver.outputs("2")) == (["the build"], [None])


def test_a_stop_during_an_outage_leaves_no_deleted_text_in_the_backlog(
    receiver, options, backlog, monkeypatch
):
    monkeypatch.setattr(queued, "_PARTING_SECONDS", 0)
    monkeypatch.setattr(courier, "_FIRST_PAUSE_SECONDS", 600)
    monkeypatch.setattr(courier, "_LONGEST_PAUSE_SECONDS", 600)
    receiver.answer = lambda results: 503
    with closing(QueuedWebhook(options, [])) as sink:
        sink.deliver([passed(1, "regretted"), passed(2, "kept"), Result.deletion("app", "1")])
    assert [text in backlog.read_bytes() for text in (b"regretted", b"kept")] == [False, True]


def test_a_resumed_run_never_sends_a_post_after_its_deletion(receiver, hook, tmp_path):
    feed = tmp_path / "feed.jsonl"
    feed.write_bytes(rows({"id": 1, "text": "regretted"}, {"id": 1, "op": "delete"}))
    run = ["run", feed, "--state", tmp_path / "state", "--resume", "--batch-wait", 1, *hook]
    crash = ["--record", "/dev/full"]  # fails between a batch's delivery and its checkpoint
    unbarb(*run, *crash, env=SIGNING, status=1)
    unbarb(*run, env=SIGNING)
    *before, last = receiver.outputs("1")
    assert (set(before), last) == ({"regretted"}, None)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["hi", "[deleted]", None]))))
def test_a_batch_that_may_repeat_holds_no_post_before_its_deletion(events):
    posts = [
        Post(source="s", id=id, text=text, op="post" if text else "delete") for id, text in events
    ]
    inbox, taken = IteratorInbox(posts, may_repeat=True), []
    while (batch := inbox.take(5, 1)) is not None:
        for index, post in enumerate(batch):
            shown = {earlier.id for earlier in batch[:index] if earlier.text == "hi"}
            assert post.text == "hi" or post.id not in shown
        taken += batch
    assert taken == posts


def test_a_refused_result_holds_up_no_other_and_is_kept_for_the_next_run(receiver, hook):
    receiver.answer = lambda results: 403 if any(r["id"] == "7" for r in results) else 204
    posts = rows(*({"id": number, "text": "private"} for number in range(20)))
    log = unbarb("run", "-", *hook, input=posts, env=SIGNING, status=1).stderr
    assert b'post ["stdin", "7"]: the webhook refused it with HTTP 403' in log
    assert b"private" not in log
    assert len(receiver.shown()) == 19

    receiver.answer = lambda results: 204
    unbarb("run", "-", *hook, env=SIGNING)
    assert len(receiver.shown()) == len(receiver.results) == 20


@pytest.mark.parametrize("status", [422, 500])
def test_a_refused_result_is_not_sent_after_its_posts_next_one(receiver, options, caplog, status):
    receiver.answer = lambda results: status if "poison" in str(results) else 204
    with closing(QueuedWebhook(options, [])) as sink:
        sink.deliver([passed(1, "poison"), passed(2)])
        eventually(lambda: "refused it" in caplog.text)
        sink.deliver([passed(1, "edited")])
        eventually(lambda: len(receiver.shown()) == 2)
    receiver.answer = lambda results: 204
    with closing(QueuedWebhook(options, [])) as sink:
        sink.deliver([passed(3)])
        eventually(lambda: len(receiver.shown()) == 3)
    assert receiver.outputs("1") == ["edited"]


@pytest.mark.parametrize("fault", ["secret", "redirect"])
def test_a_receiver_that_refuses_everything_ends_the_run_and_loses_nothing(receiver, hook, fault):
    receiver.answer = lambda results: 307
    env = {"UNBARB_WEBHOOK_SECRET": "A" * 32 if fault == "secret" else SECRET}
    log = unbarb("run", "-", *hook, input=b"hello\n", env=env, status=1).stderr
    assert b"check the URL and the secret" in log.splitlines()[-1]
    receiver.answer = lambda results: 204
    unbarb("run", "-", *hook, env=SIGNING)
    assert list(receiver.shown().values()) == ["hello"]


def test_processes_that_share_a_backlog_keep_each_posts_order(receiver, options):
    first, second = QueuedWebhook(options, []), QueuedWebhook(options, [])
    with closing(second):
        with closing(first):
            for number in range(20):
                (first, second)[number % 2].deliver([passed(1, str(number))])
        second.deliver([Result.deletion("app", "1")])
        eventually(lambda: None in receiver.outputs("1"))
    assert receiver.outputs("1") == [*map(str, range(20)), None]


@pytest.mark.parametrize(
    ("secret", "arguments", "message"),
    [
        ("", [], "needs UNBARB_WEBHOOK_SECRET"),
        ("hunter2", [], "24 or more random bytes"),
        (SECRET, ["--webhook", "hunter2.example/hook"], "--webhook takes a URL"),
        (SECRET, ["--webhook-backlog", "notes.txt"], "not a database"),
    ],
)
def test_a_mistake_gets_one_clear_line(hook, tmp_path, secret, arguments, message):
    (tmp_path / "notes.txt").write_text("These are my own notes, and no backlog.")
    env = {"UNBARB_WEBHOOK_SECRET": secret}
    done = unbarb("run", FEED, *hook, *arguments, env=env, cwd=tmp_path, status=1)
    [line] = done.stderr.decode().splitlines()
    assert message in line
    assert "hunter2" not in line
