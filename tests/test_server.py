"""The native API, who may use the server, and its description."""

import re

import jsonschema
import pytest
from fastapi.openapi.models import OpenAPI

from conftest import FEED, lines, unbarb
from serving import ANALYZE, MODERATE, SUGGEST, TAGGED, TOXICITY, serving
from unbarb.server.guard import MAX_BODY_BYTES
from unbarb_shared.labels import JIGSAW_LABELS, LABELS

FORUM = "https://forum.example"


@pytest.fixture(scope="module")
def server():
    with serving("--model", TAGGED, "--allow-origin", "https://Forum.example:443/") as server:
        yield server


@pytest.fixture(scope="module")
def locked():
    with serving(FEED, "--model", TAGGED, env={"UNBARB_API_KEYS": "k1,s3cret,ключ"}) as server:
        yield server


def test_the_default_model_gives_the_same_verdicts_as_in_python(moderator):
    texts = [post["text"] for post in lines(FEED.read_bytes())]
    names = ["TOXICITY", "SEVERE_TOXICITY", "PROFANITY", "THREAT", "INSULT", "IDENTITY_ATTACK"]
    with serving() as server:
        results = server.moderate(texts=texts).json()["results"]
        answer = server.analyze("You idiot", requestedAttributes={n: {} for n in names}).json()
        metrics = server.client.get("/metrics").text
    assert results == [result.model_dump(mode="json") for result in moderator.moderate(texts)]
    scores = [answer["attributeScores"][name]["summaryScore"]["value"] for name in names]
    assert scores == [moderator.score(["You idiot"])[0][label] for label in JIGSAW_LABELS]
    assert f'unbarb_posts_total{{stage="serve"}} {len(texts) + 1}' in metrics


def test_posts_keep_their_ids_and_communities_and_can_be_deletions(server):
    posts = [
        {"source": "forum", "id": 2**63, "community": "cats", "text": "[threat=0.9]"},
        {"id": "a", "text": "hello", "meta": {"thread": 4}},
        {"source": "forum", "id": "7", "op": "delete", "text": "gone"},
    ]
    threat, hello, deletion = server.moderate(posts=posts).json()["results"]
    assert (threat["source"], threat["id"], threat["community"]) == ("forum", str(2**63), "cats")
    assert (threat["action"], threat["labels"]) == ("withheld", ["threat"])
    assert (hello["source"], hello["output"], hello["meta"]) == ("http", "hello", {"thread": 4})
    assert (deletion["op"], deletion["action"], deletion["text"]) == ("delete", "skipped", None)


def test_a_large_request_is_answered_whole_and_in_order(server):
    texts = [f"post {number}" for number in range(1000)]
    assert [r["output"] for r in server.moderate(texts=texts).json()["results"]] == texts
    assert server.moderate(texts=[]).json() == {"results": []}


def test_a_client_that_offers_http2_is_answered_in_http1(server):
    offer = {
        "Connection": "Upgrade, HTTP2-Settings",
        "HTTP2-Settings": "AAMAAABk",
        "Upgrade": "h2c",
    }
    for _ in range(2):
        answer = server.client.post(MODERATE, json={"texts": ["hello"]}, headers=offer)
        assert answer.json()["results"][0]["output"] == "hello"


def test_a_score_can_be_explained(server):
    rude, empty = server.moderate(texts=["the damn build", ""], explain=True).json()["results"]
    shares = {word["word"]: word["shares"]["toxic"] for word in rude["explanation"]["words"]}
    assert (shares, empty["explanation"]) == ({"the": 0, "damn": 0.99, "build": 0}, None)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"texts": ["hi"], "mode": "mask"}, "mode: unknown name"),
        ({"texts": ["hi"], "policy": {}}, "policy: unknown name"),
        ({"posts": [{"id": "1", "text": "hi", "txet": "s3cret"}]}, "posts.0.txet: unknown name"),
        ({"posts": [{"id": "1"}]}, "posts.0: a post needs a text"),
        ({"posts": [{"text": "s3cret"}]}, "posts.0.id: Field required"),
        ({"posts": [{"id": True, "text": ""}]}, "posts.0.id"),
        ({"texts": [], "posts": []}, "send either texts or posts"),
        ({}, "send either texts or posts"),
        ({"texts": [""] * 1001}, "at most 1000 items"),
        ({"texts": [""] * 11, "explain": True}, "explain takes at most 10"),
        ({"texts": [[0] * 30_000]}, "more than 20,000 JSON values"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_request_is_refused_with_the_reason(server, body, message):
    response = server.moderate(**body)
    assert response.status_code == 400
    assert message in response.json()["error"]["message"]
    assert "s3cret" not in response.text


@pytest.mark.parametrize("path", [ANALYZE, SUGGEST, MODERATE])
@pytest.mark.parametrize(
    "body",
    [b"", b"\xff", b"[]", b'{"comment": 5, "texts": 5}', b"[" * 9999, b"{a:" * 9999, b"{a:'\\u"],
    ids=range(7),
)
def test_a_malformed_body_is_a_400(server, path, body):
    response = server.client.post(path, content=body)
    assert response.json()["error"]["code"] == response.status_code == 400


def test_a_body_past_the_limit_is_a_413(server):
    chunks = (b" " * 100_000 for _ in range(MAX_BODY_BYTES // 100_000 + 1))
    assert server.client.post(ANALYZE, content=chunks).status_code == 413


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://other.example"}, {"Origin": "null"}, {"Host": "other.example"}]
)
def test_other_web_sites_are_refused(server, headers):
    refusal = server.client.post(ANALYZE, json={}, headers=headers)
    assert refusal.status_code == 403
    assert "Access-Control-Allow-Origin" not in refusal.headers
    assert server.client.get("/v1/stream", headers=headers).status_code == 403


def test_a_named_web_site_may_call_and_read_errors_too(server):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-a"}
    answers = [
        server.client.options(MODERATE, headers={"Origin": FORUM, **asking}),
        server.client.post(MODERATE, headers={"Origin": FORUM}, json={"texts": []}),
        server.client.post(MODERATE, headers={"Origin": FORUM}, json={}),
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 400]
    assert {answer.headers["Access-Control-Allow-Origin"] for answer in answers} == {FORUM}


@pytest.mark.parametrize("origin", ["*", "forum.example", f"{FORUM}/page"])
def test_an_origin_must_name_one_site(origin):
    assert b"name a site" in unbarb("serve", "--allow-origin", origin, status=1).stderr


@pytest.mark.parametrize("url", ["moderation.example", "https://[::1"])
def test_the_public_address_must_be_a_url(url):
    assert b"a whole address" in unbarb("serve", "--public-url", url, status=1).stderr


def test_another_address_needs_keys():
    assert b"set UNBARB_API_KEYS" in unbarb("serve", "--host", "0.0.0.0", status=1).stderr


def test_a_key_can_be_sent_in_three_ways_and_in_any_script(locked):
    for key in ("k1", "ключ"):
        ways = [
            {"params": {"key": key}},
            {"headers": {"Authorization": f"Bearer {key}".encode()}},
            {"headers": {"X-Goog-Api-Key": key.encode()}},
        ]
        assert [locked.client.get("/v1/about", **way).status_code for way in ways] == [200] * 3
    for key in ("s3cre", "клюв", ""):
        assert locked.client.get("/v1/about", params={"key": key}).status_code == 401


def test_keys_and_posts_are_never_logged():
    keys = {"UNBARB_API_KEYS": "s3cret"}
    with serving("--model", "plugins_for_tests:Allergic", env=keys) as server:
        body = {"comment": {"text": "poison"}, **TOXICITY}
        answers = [
            server.client.post(ANALYZE, params={"key": k}, json=body) for k in ("s3cret", "")
        ]
        assert [answer.status_code for answer in answers] == [500, 400]
        server.terminate()
        log = server.stderr.read().decode()
    assert "failed with RuntimeError" in log
    assert not re.search("s3cret|poison", log)


def test_about_names_every_label_and_the_thresholds_of_those_scored(server):
    about = server.client.get("/v1/about").json()
    assert about["labels"] == list(LABELS)
    assert list(about["thresholds"]) == ["toxic", "insult", "threat", "sexual", "self_harm"]


def test_the_description_matches_the_server(locked):
    document = locked.client.get("/openapi.json").json()
    OpenAPI.model_validate(document)

    def check(value, content):
        schema = content["application/json"]["schema"] | {"components": document["components"]}
        jsonschema.validate(value, schema)

    def ask(operation, method, path, **request):
        with locked.client.stream(method, path, **request) as response:
            content = operation["responses"][str(response.status_code)]["content"]
            assert response.headers["Content-Type"].partition(";")[0] in content
            if "application/json" in content:
                response.read()
                check(response.json(), content)
            return response

    key = {"params": {"key": "k1"}}
    for path, methods in document["paths"].items():
        [(method, operation)] = methods.items()
        needs_key = operation["security"] and {} not in operation["security"]
        keyless = ask(operation, method, path)
        is_refused = keyless.is_error and "API key not valid" in keyless.text
        assert is_refused == bool(needs_key), path
        assert ask(operation, method, path, **key).status_code == (400 if method == "post" else 200)
        assert ask(operation, method, path, headers={"Origin": FORUM}).status_code == 403
        body = operation.get("requestBody", {}).get("content", {})
        for example in body.get("application/json", {}).get("examples", {}).values():
            check(example["value"], body)
            assert ask(operation, method, path, json=example["value"], **key).status_code == 200


def test_the_page_needs_no_key_and_loads_nothing_from_elsewhere(locked):
    page = locked.client.get("/")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert not re.search("https?://", page.text)
