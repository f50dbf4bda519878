import asyncio
import json
import re

import httpx
import pytest
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from conftest import FEED, lines, unbarb
from serving import serving
from stack import KEYWORDS
from unbarb.server.batcher import Batcher
from unbarb.server.guard import MAX_BODY_BYTES
from unbarb_shared.labels import JIGSAW_LABELS

ANALYZE = "/v1alpha1/comments:analyze"
SUGGEST = "/v1alpha1/comments:suggestscore"
TOXICITY = {"requestedAttributes": {"TOXICITY": {}}}


@pytest.fixture(scope="module")
def client():
    with serving() as server, httpx.Client(base_url=server.url, timeout=60) as client:
        yield client


def analyze(client, text, **fields):
    return client.post(ANALYZE, json={"comment": {"text": text}, **TOXICITY, **fields})


def test_googles_own_client_works(client, moderator):
    api = build(
        "commentanalyzer",
        "v1alpha1",
        developerKey="any",
        discoveryServiceUrl=f"{client.base_url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
    ).comments()
    names = ["TOXICITY", "SEVERE_TOXICITY", "PROFANITY", "THREAT", "INSULT", "IDENTITY_ATTACK"]
    body = {"comment": {"text": "You idiot"}, "requestedAttributes": {name: {} for name in names}}
    answer = api.analyze(body=body).execute()
    scores = [answer["attributeScores"][name]["summaryScore"]["value"] for name in names]
    [expected] = moderator.score(["You idiot"])
    assert scores == [expected[label] for label in JIGSAW_LABELS]
    with pytest.raises(HttpError, match="Comment must be non-empty"):
        api.analyze(body=TOXICITY).execute()


def test_what_coral_and_discourse_send(client):
    coral = analyze(
        client, "You idiot", languages=["en"], doNotStore="true", clientToken="c7"
    ).json()
    assert coral["attributeScores"]["TOXICITY"]["summaryScore"]["value"] > 0.8
    assert (coral["languages"], coral["clientToken"]) == (["en"], "c7")
    attributes = {"SEVERE_TOXICITY": {"scoreType": "PROBABILITY"}}
    discourse = analyze(client, "yo taco", requestedAttributes=attributes, sessionId="s_1").json()
    assert discourse["attributeScores"]["SEVERE_TOXICITY"]["summaryScore"]["value"] < 0.1
    assert discourse["detectedLanguages"] == ["en"]


def test_sentence_spans_count_utf16_units_and_a_threshold_drops_low_scores(client):
    text = "Nice photo 😀. You are an idiot."
    spans = analyze(client, text, spanAnnotations=True).json()["attributeScores"]["TOXICITY"]
    assert [(span["begin"], span["end"]) for span in spans["spanScores"]] == [(0, 15), (15, 32)]
    attributes = {"TOXICITY": {"scoreThreshold": 0.5}, "THREAT": {"scoreThreshold": 0.5}}
    kept = analyze(client, text, spanAnnotations=True, requestedAttributes=attributes).json()
    assert list(kept["attributeScores"]) == ["TOXICITY"]
    assert [span["begin"] for span in kept["attributeScores"]["TOXICITY"]["spanScores"]] == [15]


@pytest.mark.parametrize(
    ("text", "fields", "kind", "message"),
    [
        ("", {}, "COMMENT_EMPTY", "Comment must be non-empty."),
        ("é" * 10_241, {}, "COMMENT_TOO_LONG", "Comment text too long."),
        (
            "hi",
            {"requestedAttributes": {}},
            "NO_REQUESTED_ATTRIBUTES",
            "Missing requested_attributes",
        ),
        (
            "hi",
            {"requestedAttributes": {"SPAM": {}}},
            "INVALID_REQUEST",
            "Unknown requested attribute: SPAM",
        ),
        (
            "hi",
            {"languages": ["en", "fr"]},
            "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
            "Attribute TOXICITY does not support request languages: fr",
        ),
        (
            "Сегодня очень хорошая погода",
            {},
            "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
            "Attribute TOXICITY does not support request languages: ru",
        ),
        ("hi", {"comment": {"text": "hi", "type": "PDF"}}, "INVALID_REQUEST", "Unknown text type"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_perspectives_errors(client, text, fields, kind, message):
    response = analyze(client, text, **fields)
    error = response.json()["error"]
    assert (response.status_code, error["status"]) == (400, "INVALID_ARGUMENT")
    assert (error["details"][0]["errorType"], error["message"]) == (kind, message)


def test_unsupported_attributes_can_be_dropped(client):
    attributes = {"SPAM": {}, "INSULT_EXPERIMENTAL": {}}
    answer = analyze(client, "hi", requestedAttributes=attributes, dropUnsupportedAttributes=True)
    assert list(answer.json()["attributeScores"]) == ["INSULT_EXPERIMENTAL"]


@pytest.mark.parametrize("path", [ANALYZE, SUGGEST, "/v1/moderate"])
@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b'{"comment": 5, "texts": 5}', b"[" * 9999])
def test_a_malformed_body_is_a_400(client, path, body):
    response = client.post(path, content=body, headers={"Content-Type": "application/json"})
    assert response.json()["error"]["code"] == response.status_code == 400


def test_the_native_api_gives_the_same_results_as_python(client, moderator):
    texts = [post["text"] for post in lines(FEED.read_bytes())]
    results = client.post("/v1/moderate", json={"texts": texts}).json()["results"]
    assert results == [result.model_dump(mode="json") for result in moderator.moderate(texts)]
    assert "/v1/moderate" in client.get("/openapi.json").json()["paths"]
    assert 'unbarb_actions_total{action="rewritten",stage="serve"}' in client.get("/metrics").text


def test_limits_on_body_and_batch(client):
    assert client.post("/v1/moderate", json={"texts": [""] * 1001}).status_code == 400
    chunks = (b" " * 100_000 for _ in range(MAX_BODY_BYTES // 100_000 + 1))
    assert client.post(ANALYZE, content=chunks).status_code == 413


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://other.example"}, {"Origin": "null"}, {"Host": "other.example"}]
)
def test_other_web_sites_are_refused(client, headers):
    assert client.post(ANALYZE, json={}, headers=headers).status_code == 403
    assert client.get("/v1/stream", headers=headers).status_code == 403


def test_another_address_needs_keys():
    assert b"set UNBARB_API_KEYS" in unbarb("serve", "--host", "0.0.0.0", status=1).stderr


def test_keys_guard_everything_but_the_page_and_are_never_logged():
    with serving(FEED, "--model", KEYWORDS, env={"UNBARB_API_KEYS": "k1,s3cret"}) as server:
        client = httpx.Client(base_url=server.url)
        body = {"comment": {"text": "hi"}, **TOXICITY}
        refused = client.post(ANALYZE, params={"key": "s3cre"}, json=body)
        assert (refused.status_code, refused.json()["error"]["message"][:17]) == (
            400,
            "API key not valid",
        )
        assert client.post(ANALYZE, params={"key": "s3cret"}, json=body).status_code == 200
        assert client.get("/v1/about", headers={"Authorization": "Bearer k1"}).status_code == 200
        statuses = [
            client.get(path).status_code for path in ("/v1/stream", "/metrics", "/healthz", "/")
        ]
        assert statuses == [401, 401, 200, 200]
        server.terminate()
        assert b"s3cre" not in server.stderr.read()


def test_suggestions_are_kept_only_where_asked(tmp_path):
    body = {
        "comment": {"text": "hi"},
        "attributeScores": {"TOXICITY": {"summaryScore": {"value": 1}}},
    }
    with serving("--model", KEYWORDS, cwd=tmp_path) as server:
        assert (
            httpx.post(server.url + SUGGEST, json={**body, "clientToken": "t"}).json()[
                "clientToken"
            ]
            == "t"
        )
    assert not list(tmp_path.iterdir())
    with serving("--model", KEYWORDS, "--suggestions", tmp_path / "kept.jsonl") as server:
        httpx.post(server.url + SUGGEST, json=body)
        httpx.post(server.url + SUGGEST, json={**body, "doNotStore": True})
    [kept] = lines((tmp_path / "kept.jsonl").read_bytes())
    assert (kept["text"], kept["toxic"]) == ("hi", 1)


def test_overload_is_answered_with_429_and_passes():
    async def flood(url):
        body = json.dumps({"texts": ["word " * 300] * 1000})
        async with httpx.AsyncClient(
            timeout=60, headers={"Content-Type": "application/json"}
        ) as client:
            answers = await asyncio.gather(*(client.post(url, content=body) for _ in range(6)))
            return [a.status_code for a in answers], (
                await client.post(url, content=body)
            ).status_code

    with serving("--model", KEYWORDS, "--model-option", "delay=1") as server:
        during, after = asyncio.run(flood(server.url + "/v1/moderate"))
    assert (set(during), after) == ({200, 429}, 200)


def test_concurrent_requests_share_a_batch_and_one_failure_stays_its_own():
    batches = []

    def invert(numbers):
        batches.append(list(numbers))
        return [1 / number for number in numbers]

    async def ask(*requests):
        batcher = Batcher(invert)
        return await asyncio.gather(*map(batcher.submit, requests), return_exceptions=True)

    assert asyncio.run(ask([1], [2, 4])) == [[1], [0.5, 0.25]]
    assert batches == [[1, 2, 4]]
    good, bad = asyncio.run(ask([1], [0]))
    assert (good, type(bad)) == ([1], ZeroDivisionError)


def test_the_page_loads_nothing_from_elsewhere(client):
    page = client.get("/")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert not re.search("https?://", page.text)
