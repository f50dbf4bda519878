"""Other producers' topics, keys, fields, headers and Avro, on Apache Kafka."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro
import pytest

from stack import eventually

URI = "at://did:plc:a/app.bsky.feed.post/1"
TRACE = b"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def shown(sink):
    return sorted(result["output"] for result in sink.values() if result)


def test_any_producer_can_post_edit_and_delete(stack):
    theirs = {"likes": 3, "op": "c", "author": {"name": "sam"}, "schema_version": 7}
    stack.produce(
        (None, {"id": 1, "text": "the damn build", **theirs}),
        ("app:2", {"text": "first"}),
        ("app:2", {"text": "second"}),
        ("app:3", {"text": "regretted"}),
        ("app:3", None),
        headers=[("traceparent", TRACE), ("content-type", b"text/theirs")],
    )
    assert json.loads(stack.command("lag", "--json"))["classify"] == 5
    stack.start("classify")
    stack.start("neutralize", "--sink-text")
    sink = stack.settled()
    first = sink["kafka:1"]
    assert (first["text"], first["output"], first["meta"]) == (
        "the damn build",
        "the build",
        theirs,
    )
    assert (sink["app:2"]["output"], sink["app:3"]) == ("second", None)
    assert all(message.headers() == [("traceparent", TRACE)] for message in stack.messages())


def test_a_tombstone_finds_its_posts_under_any_key_after_a_restart(stack):
    posts = [
        ("7", {"source": "app", "id": 7, "text": "a bare id"}),
        (URI, {"source": "bluesky", "id": URI, "text": "a URI"}),
        (URI + "0", {"id": URI + "0", "text": "a URI and no source"}),
        ("urn:post:8", {"id": "urn:post:8", "text": "a URN"}),
        ('{"id": 9}', {"id": 9, "text": "a structured key"}),
        ("sam", {"text": "one of two with no id"}),
        ("sam", {"text": "two of two with no id"}),
    ]
    stack.produce(*posts, ("kim", {"text": "kept"}))
    first = stack.start("classify")
    stack.start("neutralize")
    assert shown(stack.settled()) == sorted([*(value["text"] for _, value in posts), "kept"])
    stack.stop(first)
    stack.produce(*dict.fromkeys(dict(posts)).items(), ("sam", {"text": "a new one"}))
    stack.start("classify")
    assert shown(stack.settled()) == ["a new one", "kept"]


def test_topics_and_nested_fields_of_any_name(stack):
    theirs = stack.create_topic("comments", cleanup_policy="compact")
    sink = stack.create_topic("clean", cleanup_policy="compact")
    stack.where += ["--topic", f"raw={theirs}", "--topic", f"moderated={sink}"]
    comment = {
        "id": "event",
        "c": {"n": 5, "body": "the damn build"},
        "by": {"name": "sam"},
        "in": "tea",
    }
    unnumbered = [("k", {"c": {"body": text}}) for text in ("old", "new")]
    stack.produce(("5", comment), *unnumbered, topic=theirs)
    names = {"text": "c.body", "id": "c.n", "author": "by.name", "community": "in"}
    stack.start("classify", *(f"--{role}-column={name}" for role, name in names.items()))
    stack.start("neutralize")
    eventually(lambda: len(stack.messages(sink)) == 3)
    results = stack.settled(sink)
    assert [results["kafka:5"][name] for name in ("author", "community")] == ["sam", "tea"]
    assert shown(results) == ["new", "the build"]  # in a compacted topic a key is one post


BODY = {"type": "record", "name": "Body", "fields": [{"name": "text", "type": "string"}]}
SCHEMA = {
    "type": "record",
    "name": "Comment",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "body", "type": BODY},
        {"name": "created_at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "digest", "type": "bytes"},
        {"name": "tip", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9}},
    ],
}


class Registry(BaseHTTPRequestHandler):
    """Knows schema 1, and is down for its first requests."""

    def do_GET(self):
        status, body = 404, {"error_code": 40403, "message": "Schema not found"}
        if self.server.outages:
            status = self.server.outages.pop()
        elif self.path.partition("?")[0] == "/schemas/ids/1":
            status, body = 200, {"schema": json.dumps(SCHEMA)}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        server.outages = [503, 503]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_avro_is_read_through_a_registry_that_was_down(stack, registry):
    def message(schema_id, tip=b"\x05"):
        body = io.BytesIO()
        comment = {"id": 1, "body": {"text": "the damn build"}, "created_at": 0, "digest": b"\xff"}
        fastavro.schemaless_writer(body, SCHEMA, comment | {"tip": tip})
        return b"\0" + schema_id.to_bytes(4) + body.getvalue()

    endless = message(1, tip=b"\x7f" * 300_000)
    stack.produce(("1", message(1)), ("2", message(2)), ("3", message(1)[:9]), ("4", endless))
    avro = ["--schema-registry", registry, "--registry-option", "max.retries=0"]
    stack.start("classify", *avro, "--text-column", "body.text")
    stack.start("neutralize")
    good, no_schema, cut, too_long = map(stack.settled().get, [f"kafka:{n}" for n in "1234"])
    assert (good["output"], good["created_at"]) == ("the build", "1970-01-01T00:00:00Z")
    assert "no schema 2" in no_schema["reason"]
    assert "not valid Avro" in cut["reason"]
    assert "not valid Avro" in too_long["reason"]
