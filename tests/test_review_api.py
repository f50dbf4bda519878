"""The review queue over HTTP."""

import subprocess

import pytest

from conftest import lines, unbarb
from serving import TAGGED, serving
from stack import eventually

KEYS = {"UNBARB_API_KEYS": "site", "UNBARB_MODERATOR_KEYS": "ann:a-key, bob:b:key"}
SITE, ANN, BOB = ({"Authorization": f"Bearer {key}"} for key in ("site", "a-key", "b:key"))
THREAT = "[threat=0.9] I know your address"
DECISIONS = "/v1/review/decisions"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    options = "--review", "queue.db", "--sink", "file:results.jsonl"
    with serving("--model", TAGGED, *options, env=KEYS, cwd=folder) as server:
        server.client.headers.update(SITE)
        server.results = folder / "results.jsonl"
        yield server


def queued(server, **query):
    return server.client.get("/v1/review", params=query, headers=ANN).json()["items"]


def test_a_post_goes_from_the_site_through_an_appeal_and_a_decision_to_its_deletion(database):
    post, ruling = {"id": 7, "text": THREAT, "community": "cars"}, {"source": "http", "id": 7}
    with serving("--model", TAGGED, "--review", database, env=KEYS) as server:
        send = server.client.post
        server.client.headers.update(SITE)
        assert server.moderate(posts=[post]).json()["results"][0]["action"] == "withheld"
        appeal = send("/v1/review/appeals", json={"id": 7, "note": "It is a lyric"})
        assert appeal.json() == {"waiting": True}
        [item] = queued(server)
        assert (item["text"], item["kind"], item["review"]) == (THREAT, "threat", "withheld")
        assert item["history"][0]["note"] == "It is a lyric"

        assert send(DECISIONS, json=ruling | {"decision": "release"}, headers=BOB).is_success
        late = send(DECISIONS, json=ruling | {"decision": "withhold"}, headers=ANN)
        assert late.status_code == 409
        assert late.json()["error"]["message"] == "bob has already decided: release."
        [again] = server.moderate(posts=[post], explain=True).json()["results"]
        assert (again["output"], again["decision"], queued(server)) == (THREAT, "release", [])
        assert again["explanation"]

        page = server.client.get("/v1/review/log?limit=1", headers=ANN).json()
        assert [(e["event"], e["moderator"]) for e in page["entries"]] == [("release", "bob")]
        page = server.client.get(f"/v1/review/log?after={page['next']}", headers=ANN).json()
        assert ([e["event"] for e in page["entries"]], page["next"]) == (["appeal"], None)
        server.moderate(posts=[{"id": 7, "op": "delete"}])
        assert queued(server, decided=True) == []
        assert send(DECISIONS, json=ruling | {"decision": "undo"}, headers=BOB).status_code == 404


def test_a_report_of_a_post_that_passed_needs_its_text(server):
    report = {"id": "reported", "note": "This is about me"}
    assert server.client.post("/v1/review/reports", json=report).status_code == 404
    report |= {"text": "We all know who did it", "community": "town"}
    assert server.client.post("/v1/review/appeals", json=report).status_code == 409
    for _ in range(2):
        assert server.client.post("/v1/review/reports", json=report).json() == {"waiting": True}
    [item] = queued(server, community="town")
    assert (item["kind"], item["action"], len(item["history"])) == ("report", "passed", 1)


def test_posts_reach_every_sink_and_bare_texts_reach_none(server):
    server.moderate(texts=[f"{THREAT} draft"])
    server.moderate(posts=[{"id": "sent", "text": f"{THREAT} final"}])
    assert [result["id"] for result in lines(server.results.read_bytes())] == ["sent"]
    assert [item["id"] for item in queued(server, search="address")] == ["sent"]


def test_only_a_moderator_reads_the_queue_or_decides(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    open_to_sites = {"/v1/review/appeals", "/v1/review/reports"}
    calls = [(m, p) for p in paths.keys() - open_to_sites if "review" in p for m in paths[p]]
    assert len(calls) == 5
    for method, path in calls:
        for key, status in (("site", 403), ("wrong", 401), ("ann", 401), ("ann:a-key", 401)):
            answer = server.client.request(method, path, params={"key": key}, json={})
            assert answer.status_code == status
    assert server.client.post("/v1/moderate", json={"texts": ["hi"]}, headers=ANN).is_success


@pytest.mark.parametrize(
    ("env", "status"),
    [
        ({}, 200),
        ({"UNBARB_API_KEYS": "site"}, 403),
        ({"UNBARB_MODERATOR_KEYS": "ann:a-key"}, 401),
        ({"UNBARB_PUBLIC_URL": "https://mod.example"}, 401),
    ],
)
def test_only_a_private_server_with_no_keys_opens_its_queue_to_all(env, status, tmp_path):
    with serving("--model", TAGGED, "--review", tmp_path / "queue.db", env=env) as server:
        server.client.headers.update(SITE)
        assert server.moderate(texts=["hello"]).is_success
        assert server.client.get("/v1/review").status_code == status


@pytest.mark.parametrize("keys", ["secret", "ann:", "ann:secret,bob:secret", "ann:site"])
def test_a_key_without_a_name_of_its_own_is_refused(keys):
    said = unbarb("serve", env=KEYS | {"UNBARB_MODERATOR_KEYS": keys}, status=1).stderr
    assert b"moderator_keys" in said
    assert b"secret" not in said


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/review?limit=0", None),
        ("/v1/review?after=1", None),
        ("/v1/review?kind=rude", None),
        ("/v1/review?comunity=cars", None),
        (f"/v1/review/log?after={2**63}", None),
        ("/v1/review/next", {"skipped": [2**63]}),
        (DECISIONS, {"id": "odd", "decision": "edit"}),
        (DECISIONS, {"id": "odd", "decision": "release", "output": "x"}),
        (DECISIONS, {"id": "odd", "decision": "release", "labels": ["rude"]}),
        ("/v1/review/reports", {"id": "odd", "text": " "}),
    ],
)
def test_a_wrong_request_gets_a_400(server, path, body):
    server.moderate(posts=[{"id": "odd", "text": "[threat=0.9]"}])
    answer = server.client.request("POST" if body else "GET", path, json=body, headers=ANN)
    assert answer.status_code == 400


def test_a_site_is_told_to_retry_while_the_database_is_down(postgresql):
    post = {"id": 1, "text": THREAT}
    with serving("--model", TAGGED, "--review", postgresql.new_database()) as server:
        postgresql.stop()
        try:
            answers = server.moderate(posts=[post]), server.client.get("/v1/review")
        finally:
            postgresql.start()
        assert [(a.status_code, a.headers["Retry-After"]) for a in answers] == [(503, "1")] * 2
        assert server.moderate(posts=[post]).is_success
        assert len(queued(server)) == 1


def test_the_input_that_the_server_follows_is_queued(tmp_path):
    options = "-", "--model", TAGGED, "--review", tmp_path / "queue.db"
    with serving(*options, stdin=subprocess.PIPE) as server:
        server.feed({"id": 1, "text": "hello"}, {"id": 2, "text": THREAT})
        assert [item["id"] for item in eventually(lambda: queued(server))] == ["2"]


def test_the_sites_key_cannot_watch_the_originals_that_moderators_can():
    with serving("-", "--model", TAGGED, env=KEYS, stdin=subprocess.PIPE) as server:
        server.feed({"id": 1, "text": THREAT})
        assert server.client.get("/v1/stream", headers=SITE).status_code == 403
        server.client.headers.update(ANN)
        with server.events() as events:
            assert next(e["results"] for e in events if e["results"])[0]["text"] == THREAT
