"""The server under load, and when it is stopped. A stalled model stands for a busy one."""

import asyncio
import json
import resource
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import FEED
from serving import ANALYZE, TAGGED, TOXICITY, serving
from stack import eventually
from unbarb.server.live.stream import MAX_STREAMS
from unbarb.server.scheduler import Scheduler
from unbarb_classifier.models.by_language import BUNDLED

LONG_TEXTS = ["stall " * 330] * 1000
STREAM = b"GET /v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n"
HALF_A_REQUEST = b"POST /v1/moderate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"


@contextmanager
def stalling(folder, *arguments, **options):
    """A server, a pool of clients, and the function that lets the model go on."""
    release = folder / "go"
    model = ["--model", "plugins_for_tests:Stalls", "--model-option", f"until={release}"]
    with ThreadPoolExecutor(4) as pool, serving(*arguments, *model, **options) as server:
        yield server, pool, release.touch


def wait_until_stalled(server):
    assert server.stderr.readline() == b"stalling\n"


def is_listening(server):
    with suppress(ConnectionError), server.connect():
        return True
    return False


def ask_scheduler(work, *requests):
    """Each request is a list of items, which are their own sizes."""

    async def ask_all():
        scheduler = Scheduler()

        async def ask(items):
            return [answer async for part in scheduler.run(work, items, items) for answer in part]

        return await asyncio.gather(*map(ask, requests))

    return asyncio.run(ask_all())


@given(st.lists(st.lists(st.integers(0, 500) | st.integers(0, 50_000), max_size=9), max_size=9))
def test_every_request_gets_its_own_answers_in_order(requests):
    answers = ask_scheduler(lambda sizes: [-size for size in sizes], *requests)
    assert answers == [[-size for size in request] for request in requests]


def test_concurrent_requests_share_a_batch_and_one_failure_stays_its_own():
    batches = []

    def invert(numbers):
        batches.append(list(numbers))
        return [1 / number for number in numbers]

    assert ask_scheduler(invert, [1], [2, 4]) == [[1], [0.5, 0.25]]
    assert batches == [[1, 2, 4]]
    [good], [bad] = ask_scheduler(invert, [1], [0])
    assert (good, bad.code) == (1, 500)


def test_a_short_request_goes_before_longer_ones_and_large_ones_take_turns():
    done = []

    def note(sizes):
        done.extend(sizes)
        return sizes

    ask_scheduler(note, *[[500]] * 50, [5])
    assert done[0] == 5
    done.clear()
    ask_scheduler(note, [30_000] * 50, [29_999] * 2)
    assert 29_999 not in done[6:]


def test_no_request_waits_for_part_of_the_model_to_load(tmp_path):
    folder = shutil.copytree(BUNDLED, tmp_path / "model")
    with serving("--model", folder) as server:
        shutil.rmtree(folder)
        answer = server.moderate(texts=["I am going to kill you.", "Je vais te tuer, connard."])
        assert [result["action"] for result in answer.json()["results"]] == ["withheld"] * 2


def test_small_requests_are_answered_while_large_ones_fill_the_server(tmp_path):
    with stalling(tmp_path) as (server, pool, release):
        large = [pool.submit(server.moderate, texts=LONG_TEXTS) for _ in range(3)]
        refused = next(as_completed(large)).result()
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        wait_until_stalled(server)
        assert server.analyze("word " * 2000).status_code == 200
        medium = pool.submit(server.analyze, "stall " * 2000)
        wait_until_stalled(server)
        small = pool.submit(server.analyze, "stall " * 200)
        wait_until_stalled(server)
        assert server.moderate(texts=["hello"]).json()["results"][0]["output"] == "hello"
        assert server.analyze("hello").status_code == 200
        release()
        assert medium.result().status_code == small.result().status_code == 200
        assert sorted(request.result().status_code for request in large) == [200, 200, 429]


@pytest.mark.parametrize("sent", [b"", HALF_A_REQUEST], ids=["silent", "half a request"])
def test_idle_connections_cannot_use_up_the_open_files(sent):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    with serving("--model", TAGGED, preexec_fn=few_files) as server, ExitStack() as held:
        assert server.client.get("/healthz").status_code == 200
        for _ in range(400):
            held.enter_context(server.connect()).sendall(sent)
            assert server.client.get("/healthz").status_code == 200
        with server.connect() as newcomer:
            newcomer.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert newcomer.recv(12) == b"HTTP/1.1 200"
        assert server.analyze("hello").status_code == 200


def test_silent_connections_are_closed_while_a_reused_one_stays_open():
    with serving("--model", TAGGED) as server:
        reused = HTTPConnection("127.0.0.1", server.client.base_url.port, timeout=90)

        def ask():
            reused.request("POST", ANALYZE, json.dumps({"comment": {"text": "hi"}, **TOXICITY}))
            return list(json.load(reused.getresponse())["attributeScores"])

        assert ask() == ["TOXICITY"]
        with server.connect() as silent, server.connect() as no_head, server.connect() as no_body:
            no_head.sendall(b"GET /healthz HTTP/1.1\r\nHo")
            no_body.sendall(HALF_A_REQUEST)
            assert no_body.recv(12) == b"HTTP/1.1 408"
            assert (silent.recv(1), no_head.recv(1)) == (b"", b"")
        assert ask() == ["TOXICITY"]
        with server.connect() as endless:
            endless.sendall(b"GET /" + b"a" * 66_000)
            assert endless.recv(12) == b"HTTP/1.1 400"


def test_streams_have_a_limit_of_their_own():
    def open_stream(held):
        connection = held.enter_context(server.connect())
        connection.sendall(STREAM)
        return int(connection.recv(12)[-3:])

    with serving(FEED, "--model", TAGGED) as server:
        with ExitStack() as held:
            codes = [open_stream(held) for _ in range(MAX_STREAMS + 20)]
            assert codes == [200] * MAX_STREAMS + [429] * 20
            assert server.moderate(texts=["hello"]).status_code == 200
        with ExitStack() as held:
            eventually(lambda: open_stream(held) == 200)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_requests_finish_and_ends_streams_quietly(tmp_path, number):
    with stalling(tmp_path, FEED) as (server, pool, release), server.events() as events:
        next(events)
        request = pool.submit(server.moderate, texts=["stall"] * 500)
        wait_until_stalled(server)
        server.send_signal(number)
        list(events)
        eventually(lambda: not is_listening(server))
        release()
        assert len(request.result().json()["results"]) == 500
        assert (server.wait(90), server.stderr.read()) == (0, b"")


def test_a_second_signal_of_either_kind_ends_the_server_at_once(tmp_path):
    with stalling(tmp_path) as (server, pool, _):
        pool.submit(server.moderate, texts=["stall"])
        wait_until_stalled(server)
        server.send_signal(signal.SIGINT)
        eventually(lambda: not is_listening(server))
        server.terminate()
        assert server.wait(20) == -signal.SIGTERM


def test_a_request_that_outlasts_the_grace_period_is_told_to_try_again(tmp_path):
    program = "from unbarb import cli; from unbarb.server import running as r"
    impatient = [sys.executable, "-c", f"{program}; r.GRACE_SECONDS = 0; cli.main()"]
    with stalling(tmp_path, command=impatient) as (server, pool, release):
        request = pool.submit(server.moderate, texts=["stall"])
        wait_until_stalled(server)
        server.terminate()
        assert (request.result().status_code, request.result().headers["Retry-After"]) == (503, "1")
        release()
        assert (server.wait(90), server.stderr.read()) == (0, b"")
