"""Perspective's protocol, on the wire."""

import json
from email import message_from_bytes
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import lines
from plugins_for_tests import Polyglot
from serving import ANALYZE, SUGGEST, TAGGED, TOXICITY, serving
from unbarb.server.errors import RequestError
from unbarb.server.perspective.multipart import read_parts
from unbarb.server.perspective.names import language_for

MULTIPART = "multipart/mixed; boundary=b"
RUSSIAN = "Сегодня очень хорошая погода, и мы идём гулять в парк"
THAI = "วันนี้อากาศดีมากและเราจะไปเดินเล่นที่สวนสาธารณะ"
TWENTY = "en es pt fr de it nl sv pl cs ru uk tr ar hi hi-Latn id zh ja ko".split()


@pytest.fixture(scope="module")
def server():
    with serving("--model", TAGGED) as server:
        yield server


@pytest.fixture(scope="module")
def polyglot():
    with serving("--model", "plugins_for_tests:Polyglot", "--drop-unknown-attributes") as server:
        yield server


def summaries(answer):
    return {name: s["summaryScore"]["value"] for name, s in answer["attributeScores"].items()}


def batch_of(*messages):
    head = "--b\r\nContent-Type: application/http\r\nContent-ID: <item{}>\r\n\r\n"
    parts = (f"{head.format(number)}{message}\r\n" for number, message in enumerate(messages))
    return "".join([*parts, "--b--\r\n"]).encode()


def send_batch(server, body, path="/batch", kind=MULTIPART):
    return server.client.post(path, content=body, headers={"Content-Type": kind})


def answers_in(response):
    """Each part's Content-ID, status and JSON."""
    head = f"Content-Type: {response.headers['Content-Type']}\r\n\r\n".encode()
    for part in message_from_bytes(head + response.content).get_payload():
        head, _, body = part.get_payload(decode=True).partition(b"\r\n\r\n")
        yield part["Content-ID"], int(head.split()[1]), json.loads(body)


def test_what_coral_and_discourse_send(server):
    coral = server.analyze("damn", languages=["en"], doNotStore="true", clientToken="c7").json()
    assert summaries(coral) == {"TOXICITY": 0.99}
    assert (coral["languages"], coral["clientToken"]) == (["en"], "c7")
    attributes = {"INSULT": {"scoreType": "PROBABILITY"}}
    text = "Thank you for the help with this"
    discourse = server.analyze(text, requestedAttributes=attributes, sessionId="s_1").json()
    assert (summaries(discourse), discourse["detectedLanguages"]) == ({"INSULT": 0}, ["en"])


def test_bare_keys_are_read_as_google_read_them(server):
    body = """{comment: {text: "damn, text: 'é'"}, requestedAttributes: {'TOXICITY':{}}, }"""
    assert summaries(server.client.post(ANALYZE, content=body).json()) == {"TOXICITY": 0.99}


def test_attributes_are_answered_under_the_names_that_were_asked(server):
    wanted = {"TOXICITY@6": 0.99, "SEXUALLY_EXPLICIT": 0.7, "INSULT_EXPERIMENTAL@2": 0.3}
    attributes = {name: {} for name in wanted}
    answer = server.analyze("damn [sexual=0.7] [insult=0.3]", requestedAttributes=attributes)
    assert summaries(answer.json()) == wanted


def test_sentence_spans_count_utf16_units_and_a_threshold_drops_low_scores(server):
    text = "Nice photo 😀. You are a damn fool."
    spans = server.analyze(text, spanAnnotations=True).json()["attributeScores"]["TOXICITY"]
    assert [(span["begin"], span["end"]) for span in spans["spanScores"]] == [(0, 15), (15, 35)]
    attributes = {"TOXICITY": {"scoreThreshold": 0.5}, "THREAT": {"scoreThreshold": 0.5}}
    kept = server.analyze(text, spanAnnotations=True, requestedAttributes=attributes).json()
    assert list(kept["attributeScores"]) == ["TOXICITY"]
    assert [span["begin"] for span in kept["attributeScores"]["TOXICITY"]["spanScores"]] == [15]


@given(st.text('ab .!?\n"😀。你', min_size=1, max_size=30) | st.just("." * 20_000 + "x"))
def test_spans_cover_the_text_exactly(server, text):
    scores = server.analyze(text, spanAnnotations=True).json()["attributeScores"]["TOXICITY"]
    bounds = [(span["begin"], span["end"]) for span in scores["spanScores"]]
    assert all(first[1] == second[0] > first[0] for first, second in pairwise(bounds))
    assert (bounds[0][0], bounds[-1][1]) == (0, len(text.encode("utf-16-le")) // 2)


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
        ("hi", {"comment": {"text": "hi", "type": "PDF"}}, "INVALID_REQUEST", "Unknown text type"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_perspectives_errors(server, text, fields, kind, message):
    response = server.analyze(text, **fields)
    error = response.json()["error"]
    assert (response.status_code, error["status"]) == (400, "INVALID_ARGUMENT")
    assert (error["details"][0]["errorType"], error["message"]) == (kind, message)


def test_the_caller_or_the_operator_can_have_unknown_attributes_dropped(server, polyglot):
    both = {"requestedAttributes": {"SPAM": {}, "TOXICITY": {}}}
    by_caller = server.analyze("hi", **both, dropUnsupportedAttributes=True)
    assert list(by_caller.json()["attributeScores"]) == ["TOXICITY"]
    assert list(polyglot.analyze("hi", **both).json()["attributeScores"]) == ["TOXICITY"]


@pytest.mark.parametrize("code", TWENTY)
def test_each_of_our_codes_is_its_own_tag_with_any_region(code):
    assert {language_for(tag) for tag in (code, code.upper(), f"{code}-001")} == {code}


@pytest.mark.parametrize(
    ("tags", "code"),
    [
        (["en-US"], "en"),
        (["pt_BR"], "pt"),
        (["zh-Hant-TW"], "zh"),
        (["hi-IN"], "hi"),
        (["hi-Latn-IN"], "hi-Latn"),
        (["in"], "id"),
        (["de", "pt"], "de"),
        (["de", "ru-RU"], "ru"),
    ],
)
def test_a_named_language_wins_over_detection(polyglot, tags, code):
    answer = polyglot.analyze(RUSSIAN, languages=tags, spanAnnotations=True).json()
    assert summaries(answer) == {"TOXICITY": (Polyglot.languages.index(code) + 1) / 10}
    assert (answer["languages"], answer["detectedLanguages"]) == (tags, ["ru"])


@pytest.mark.parametrize("tags", [None, [], [""], ["und"]])
def test_with_no_language_named_the_model_goes_by_the_text(polyglot, tags):
    assert summaries(polyglot.analyze(RUSSIAN, languages=tags).json()) == {"TOXICITY": 0}


def test_a_language_that_the_model_cannot_judge_is_refused(polyglot):
    def message(response):
        error = response.json()["error"]
        assert error["details"][0]["errorType"] == "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"
        return error["message"].removeprefix("Attribute TOXICITY does not support request ")

    assert message(polyglot.analyze("hi", languages=["en", "fi-FI"])) == "languages: fi-FI"
    assert message(polyglot.analyze(THAI)) == "languages: th"
    assert polyglot.analyze(THAI, languages=["en"]).status_code == 200
    assert polyglot.analyze(THAI, dropUnsupportedAttributes=True).json()["attributeScores"] == {}


@pytest.mark.parametrize("path", ["/batch", "/batch/commentanalyzer/v1alpha1"])
def test_each_call_in_a_batch_gets_its_own_answer(polyglot, path):
    def call(target, **fields):
        body = json.dumps({"comment": {"text": "é\n--b"}, **TOXICITY, **fields}, ensure_ascii=False)
        return f"POST {target} HTTP/1.1\r\nContent-Type: application/json\r\n\r\n{body}"

    body = batch_of(
        call(ANALYZE, languages=["pt"], clientToken="é"),
        call(ANALYZE, comment={}),
        call("/v1/moderate"),
        "nonsense",
        call(SUGGEST, attributeScores={"TOXICITY": {}}),
        call("/prefix/v1alpha1/comments%3Aanalyze?alt=json", languages=["zh"]),
    )
    ids, codes, answers = zip(*answers_in(send_batch(polyglot, body, path)), strict=True)
    assert ids == tuple(f"<response-item{number}>" for number in range(6))
    assert codes == (200, 400, 404, 400, 200, 200)
    assert [summaries(answers[n])["TOXICITY"] for n in (0, 5)] == [0.2, 0.3]
    assert answers[0]["clientToken"] == "é"


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/json", b"{}"),
        ("multipart/mixed", batch_of("x")),
        (MULTIPART, b""),
        (MULTIPART, batch_of()),
        (MULTIPART, batch_of("x", "y")[:-8]),
        (MULTIPART, batch_of(*["x"] * 1001)),
        (MULTIPART, batch_of("POST / HTTP/1.1\r\n" + "a: b\r\n" * 100)),
        ("multipart/mixed; boundary*=a; boundary*0=b", batch_of("x")),
        ("multipart/mixed; boundary*=idna''%ff", batch_of("x")),
    ],
    ids=range(9),
)
def test_a_broken_batch_is_a_400(server, kind, body):
    assert send_batch(server, body, kind=kind).json()["error"]["code"] == 400


@pytest.mark.parametrize(
    "parameters", ['boundary="=b: 1"', 'x*=a; x*0=b; Boundary = "=b: 1"; charset=utf-8']
)
def test_a_boundary_is_found_among_any_parameters(parameters):
    [part] = read_parts(f"Multipart/Mixed;{parameters}", b"--=b: 1\n\nPOST /a\n\n{}\n--=b: 1--")
    assert (part.path, part.body) == ("/a", b"{}")


@given(st.lists(st.sampled_from([b"--b", b"--", b"\r", b"\n", b"\xff", b"a:", b" ", b"POST /"])))
def test_any_bytes_are_read_as_a_batch_or_refused(pieces):
    try:
        parts = read_parts(MULTIPART, b"--b\nContent-ID:" + b"".join(pieces) + b"\n--b--")
    except RequestError as refusal:
        assert refusal.code == 400
    else:
        assert parts
        assert not any({"\r", "\n"} & set(part.content_id) for part in parts)


def test_suggestions_are_kept_only_where_asked(tmp_path):
    scores = {"TOXICITY": {"summaryScore": {"value": 1}}}
    body = {"comment": {"text": "hi"}, "attributeScores": scores, "clientToken": "t"}
    with serving("--model", TAGGED, cwd=tmp_path) as server:
        assert server.client.post(SUGGEST, json=body).json()["clientToken"] == "t"
    assert not list(tmp_path.iterdir())
    with serving("--model", TAGGED, "--suggestions", tmp_path / "kept.jsonl") as server:
        server.client.post(SUGGEST, json=body)
        server.client.post(SUGGEST, json={**body, "doNotStore": True})
    [kept] = lines((tmp_path / "kept.jsonl").read_bytes())
    assert (kept["text"], kept["toxic"]) == ("hi", 1)
