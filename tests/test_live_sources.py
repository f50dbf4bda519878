"""The real tweepy, praw and websockets clients, against local servers that speak each protocol."""

import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from websockets.sync.server import serve

from conftest import COMMAND, ENVIRONMENT, lines, unbarb
from stack import KEYWORDS, eventually
from unbarb import UnbarbError
from unbarb_extractor.live import Backoff
from unbarb_extractor.live.bluesky import BlueskySource
from unbarb_extractor.live.reddit import RedditSource
from unbarb_extractor.live.x import XSource

CREDENTIALS = ("X_BEARER_TOKEN", "REDDIT_CLIENT_ID", "REDDIT_CLIENT_SECRET", "REDDIT_USER_AGENT")


class Scripted(BaseHTTPRequestHandler):
    """Gives the next answer in its script: JSON, (status, JSON, headers), or lines to stream."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        address = urlsplit(self.path)
        if address.path.endswith("access_token"):
            return self.answer(*(self.server.logins or [self.server.login]).pop(0))
        self.server.requests.append({"path": address.path, **dict(parse_qsl(address.query))})
        step = self.server.script.pop(0) if self.server.script else (400, {"asked": "too often"})
        if not isinstance(step, list):
            return self.answer(*(step if isinstance(step, tuple) else (200, step)))
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for line in step:
            if line == "silence":
                time.sleep(1)
            else:
                chunk = (json.dumps(line) if line else "").encode() + b"\r\n"
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.close_connection = True
        return None

    do_POST = do_GET

    def answer(self, status, body, headers=()):
        payload = json.dumps(body).encode()
        self.send_response(status)
        if self.close_connection:  # unless told, the client may reuse the socket as it closes
            self.send_header("Connection", "close")
        for name, value in {"Content-Length": len(payload), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in CREDENTIALS:
        monkeypatch.setenv(name, "s3cret")
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.script, server.requests, server.logins = [], [], []
        server.login = 200, {"access_token": "t", "expires_in": 3600, "scope": "*"}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def tweet(id, **fields):
    return {"id": str(id), "text": f"post {id}", "edit_history_tweet_ids": [str(id)], **fields}


def page(*ids, next_token=None):
    data = {"data": [tweet(id) for id in ids]} if ids else {}
    return {**data, "meta": {"result_count": len(ids), "next_token": next_token}}


def x(server, **options):
    defaults = {"budget": 1000, "poll_seconds": 0, "retry_seconds": 0.01, "quiet_seconds": 0.3}
    return XSource("cats", url=server.url, **defaults | options)


def test_x_pages_back_then_polls_from_the_newest(server):
    server.script = [page(9, 8, next_token="a"), page(next_token="b"), page(7), page(), page(10)]
    assert [post.id for post in islice(x(server, poll_seconds=0.01).read(), 4)] == [
        "9",
        "8",
        "7",
        "10",
    ]
    asked = [(r.get("since_id"), r.get("next_token")) for r in server.requests]
    assert asked == [(None, None), (None, "a"), (None, "b"), ("9", None), ("9", None)]


def test_x_stays_within_its_budget_and_a_restart_fills_the_rest(server):
    server.script = [page(*range(99, 84, -1), next_token="a")]
    posts = list(x(server, budget=15).read())
    assert (len(posts), [r["max_results"] for r in server.requests]) == (15, ["15"])
    server.script = [page(84), page(100)]
    assert [post.id for post in x(server).read(posts[-1].cursor)] == ["84", "100"]
    assert (server.requests[1]["until_id"], server.requests[2]["since_id"]) == ("85", "99")


def test_x_reads_the_whole_of_a_long_retweet(server):
    cut = tweet(2, text="RT @sam: polite…", referenced_tweets=[{"type": "retweeted", "id": "1"}])
    long = tweet(1, note_tweet={"text": "polite " * 60 + "idiot &amp; co"})
    server.script = [{"data": [cut]}, {"data": [long]}]
    [post] = x(server).read()
    assert post.text.startswith("RT @sam: polite")
    assert post.text.endswith("idiot & co")


def test_x_waits_out_rate_limits_with_and_without_a_reset_time(server):
    reset = int(time.time()) + 2
    server.script = [(429, {}), (503, {}), (429, {}, {"x-rate-limit-reset": reset}), page(1)]
    assert [post.id for post in x(server).read()] == ["1"]
    assert time.time() >= reset


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {}), "refused X_BEARER_TOKEN"),
        ((402, {"title": "CreditsDepleted"}), "no credits"),
        ((429, {"type": "https://api.twitter.com/2/problems/usage-capped"}), "usage cap"),
    ],
)
def test_x_stops_when_waiting_cannot_help(server, answer, message, stream):
    server.script = [{"data": [{"id": "1", "value": "cats"}]}] * stream + [answer]
    with pytest.raises(UnbarbError, match=message):
        list(x(server, stream=stream).read())


def test_x_reports_the_gap_behind_an_expired_cursor(server, caplog):
    server.script = [(400, {"errors": [{"message": "'since_id' must be recent"}]}), page(50)]
    assert [post.id for post in x(server).read("3::")] == ["50"]
    assert "some posts are missed" in caplog.text


def test_x_stops_at_a_refusal_that_only_mentions_the_cursor(server):
    server.script = [(400, {"detail": "[cats] is not one of [query,since_id,until_id]"})] * 9
    with pytest.raises(UnbarbError, match="X answered 400"):
        list(x(server).read("3::"))
    assert len(server.requests) == 2


def test_x_waits_one_minute_for_its_last_connection_to_close(server, monkeypatch):
    waits = []
    monkeypatch.setattr(Backoff, "wait", lambda self, reason, seconds=0: waits.append(seconds))
    reset = {"x-rate-limit-reset": int(time.time()) + 900}
    busy = 429, {"connection_issue": "TooManyConnections"}, reset
    server.script = [{"data": [{"id": "1", "value": "cats"}]}, busy, [{"data": tweet(1)}]]
    assert next(x(server, stream=True, quiet_seconds=30).read()).id == "1"
    assert waits == [60]


def test_x_goes_on_past_odd_posts(server):
    server.script = [
        {"data": [{"id": "4", "author": 5}, tweet(3, referenced_tweets=5), 7, tweet(1)]}
    ]
    assert [(post.id, bool(post.error)) for post in x(server).read()] == [
        ("4", True),
        ("3", True),
        ("1", False),
    ]


def test_the_x_stream_survives_a_drop_and_a_silence_and_ends_with_its_budget(server):
    stream = [{"data": tweet(id)} for id in range(12)]
    server.script = [{}, {}, [*stream[:3], None], [*stream[3:6], "silence"], stream[6:]]
    assert [int(post.id) for post in x(server, stream=True, budget=10).read()] == list(range(10))
    assert [r["path"].rpartition("/")[2] for r in server.requests[:3]] == [
        "rules",
        "rules",
        "stream",
    ]


def test_x_needs_a_budget_and_records_a_feed_that_replays_the_same(server, tmp_path):
    options = ["--source-option", f"url={server.url}", "--source-option", "poll_seconds=0"]
    run = ["run", "x:cats", *options, "--model", KEYWORDS, "--state", tmp_path / "state"]
    env = {"X_BEARER_TOKEN": "s3cret"}
    assert b"--budget" in unbarb(*run, env=env, status=1).stderr
    server.script = [{"data": [tweet(1, text="the damn cat", created_at="2024-05-01T09:00:00Z")]}]
    live = unbarb(*run, "--budget", 10, "--record", tmp_path / "feed.jsonl", env=env)
    assert lines(live.stdout)[0]["output"] == "the cat"
    assert unbarb("run", tmp_path / "feed.jsonl", "--model", KEYWORDS).stdout == live.stdout
    assert b"s3cret" not in live.stderr


def listing(ids, after=None, **fields):
    items = [{"id": id, "created_utc": 1, **(fields or {"body": "hi"})} for id in reversed(ids)]
    return {"kind": "Listing", "data": {"after": after, "children": [{"data": i} for i in items]}}


def reddit(server, **options):
    return RedditSource("tea+coffee", url=server.url, poll_seconds=0.01, **options)


def test_reddit_delivers_late_items_once_also_after_a_restart(server):
    server.script = [listing("ac"), (429, {}), listing(""), listing("abc")]
    posts = list(islice(reddit(server, kinds="comments").read(), 3))
    assert [post.id for post in posts] == ["t1_a", "t1_c", "t1_b"]
    server.script = [listing("abcd"), listing("s", title="Hello", selftext="")]
    assert [post.id for post in islice(reddit(server).read(posts[-1].cursor), 2)] == [
        "t1_d",
        "t3_s",
    ]
    assert server.requests[-1]["path"] == "/r/tea+coffee/new/"


def test_reddit_pages_back_to_what_it_knows_and_reports_a_gap(server, caplog):
    source = reddit(server, kinds="comments")
    server.script = [listing("de", after="t1_d"), listing("abc", after="t1_a")]
    assert [post.id[3] for post in islice(source.read("t1_a t1_b"), 3)] == list("cde")
    assert not caplog.text
    server.script = [listing([f"n{n}" for n in range(100)])]
    next(source.read("t1_a"))
    assert "some are missed" in caplog.text


def test_reddit_outlasts_a_failed_token_renewal_and_an_odd_item(server):
    server.logins = [(503, {}), (429, {})]
    server.script = [listing("a", body=["odd"]), listing("ab")]
    odd, fine = islice(reddit(server, kinds="comments").read(), 2)
    assert (odd.id, odd.error, fine.id) == ("t1_a", "a malformed item", "t1_b")


def test_reddit_says_what_it_refused(server):
    server.script = [(404, {})]
    with pytest.raises(UnbarbError, match="does not exist"):
        next(reddit(server).read())
    server.login = 401, {}
    with pytest.raises(UnbarbError, match="refused the credentials"):
        next(reddit(server).read())


@pytest.fixture
def jetstream():
    """Each connection gets the events from its cursor on, up to its limit, and then silence."""
    now = int(time.time() * 1e6)
    script = SimpleNamespace(
        connections=[], events=[(str(n), {"text": f"post {n}"}) for n in range(6)]
    )

    def handle(connection):
        cursor = int(dict(parse_qsl(urlsplit(connection.request.path).query)).get("cursor", 0))
        limit, then = script.connections.pop(0) if script.connections else (None, "silence")
        for number, (rkey, record) in enumerate(script.events[:limit]):
            commit = {"collection": "app.bsky.feed.post", "rkey": rkey, "record": record}
            commit["operation"] = "create" if record else "delete"
            body = {"commit": commit} if rkey else {"kind": "account", "account": record}
            if now + number >= cursor:
                connection.send(json.dumps({"did": "d", "time_us": now + number, **body}))
        if then == "silence":
            list(connection)

    with serve(handle, "127.0.0.1", 0) as server:
        script.url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/subscribe"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield script


def test_bluesky_reconnects_after_a_silence_and_a_drop_with_no_loss_or_doubles(jetstream):
    jetstream.connections = [(3, "silence"), (4, "drop")]
    source = BlueskySource(url=jetstream.url, quiet_seconds=0.3, retry_seconds=0.01)
    assert [post.text[-1] for post in islice(source.read(), 6)] == list("012345")


def test_bluesky_filters_posts_but_never_deletions(jetstream, caplog):
    jetstream.events = [
        ("a", {"text": "I like cats", "langs": ["en-GB"]}),
        ("b", {"text": "cats, oui", "langs": ["fr"]}),
        ("c", {"text": "concatsenate"}),
        ("d", {"text": ["not", "text"]}),
        ("z", None),
    ]
    kept, broken, gone = islice(BlueskySource("dogs,cats", url=jetstream.url).read("1"), 3)
    assert (kept.id, gone.op) == ("at://d/app.bsky.feed.post/a", "delete")
    assert broken.error
    assert "36 hours" in caplog.text


def test_no_odd_bluesky_event_stops_the_feed(jetstream):
    jetstream.events = [
        ("a", {"text": "odd", "langs": 5}),
        ("b", {"text": "large", "embed": "x" * 2**21}),
        ("c", {"text": "odder", "reply": 5}),
        ("d", {"text": "huge", "embed": "x" * 2**23}),
        ("e", {"text": "fine"}),
    ]
    posts = islice(BlueskySource(url=jetstream.url).read(), 5)
    assert [post.text for post in posts] == ["odd", "large", None, None, "fine"]


def test_a_deleted_bluesky_account_takes_its_posts_with_it(jetstream):
    gone = [(None, {"active": False, "status": status}) for status in ("deactivated", "deleted")]
    jetstream.events = [("a", {"text": "one"}), gone[0], ("b", {"text": "two"}), gone[1]]
    one, two, *deletions = islice(BlueskySource(url=jetstream.url).read(), 5)
    assert [(post.op, post.id) for post in deletions] == [
        ("delete", id) for id in (one.id, two.id, "at://d")
    ]


def test_a_restarted_live_run_goes_on_in_the_same_file(jetstream, tmp_path):
    out, state = tmp_path / "out.jsonl", tmp_path / "out.jsonl.state"
    jetstream.events[0] = ("0", {"text": "shut up, moron"})
    command = [*COMMAND, "run", "bluesky:", "--source-option", f"url={jetstream.url}", "-o", out]
    for limit in (3, 6):
        jetstream.connections = [(limit, "silence")]
        process = subprocess.Popen(command, env=ENVIRONMENT)
        eventually(lambda n=limit: state.exists() and out.read_bytes().count(b"\n") >= n)
        process.terminate()
        process.wait(60)
    results = lines(out.read_bytes())
    assert [result["id"][-1] for result in results] == list("012345")
    assert results[0]["flagged"]
