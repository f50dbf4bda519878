"""Damaged input gives results or one of our errors, and nothing else.

`pytest tests/test_fuzz.py --hypothesis-profile fuzz` searches for minutes instead of seconds.
"""

import gzip
import io
import json
from contextlib import suppress

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from unbarb import Moderator, Policy, Result, UnbarbError
from unbarb.labelled.options import LabelledOptions
from unbarb.labelled.reading import read_labelled
from unbarb_extractor.files import FileSource
from unbarb_extractor.files.streams import zstd
from unbarb_shared import wire

TWEET = {"id_str": "1", "full_text": "hi", "user": {"screen_name": "a"}, "created_at": "x"}
PAGE = {"data": [{"id": "2", "text": "hi", "referenced_tweets": []}], "includes": {"tweets": []}}
COMMENT = {"id": "c", "body": "hi", "subreddit": "tea", "created_utc": 1, "link_id": "t3_a"}
EVENT = {"did": "d", "time_us": 1, "kind": "commit", "commit": {"operation": "create"}}
EVENT["commit"] |= {"collection": "app.bsky.feed.post", "rkey": "k", "record": {"text": "hi"}}
OWN = {"id": 1, "text": "hi", "toxic": 1, "date": "2024-01-02"}
OURS = {"schema_version": 1, "source": "s", "id": "1", "op": "post", "text": "hi", "meta": {}}
ROWS = [TWEET, PAGE, COMMENT, EVENT, OWN, OURS]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()


def parquet():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([OWN] * 3), file := io.BytesIO())
    return file.getvalue()


SAMPLES = {
    "a.jsonl": LINES,
    "a.json": json.dumps([OWN, OWN], indent=1).encode(),
    "tweets.js": b"window.YTD.tweets.part0 = " + json.dumps([{"tweet": TWEET}]).encode(),
    "a.csv": b'id,text,toxic,date\n1,"a, ""b""",1,1700000000\n2,c,0,2024/01/02\n',
    "b.csv": "Title\n\ntext;toxic\né;ja\n".encode("utf-16"),
    "a.txt": b"one\ntwo\n",
    "a.jsonl.gz": gzip.compress(LINES, mtime=0),
    "a.zst": zstd.compress(LINES),
    "a.parquet": parquet(),
}
SCRAPS = st.binary(max_size=3) | st.sampled_from(
    [b'"', b"\n", b"\r", b",", b"{", b"]", b"\0", b"\\ud800", b"null", b"1e999", b"9" * 30, b"-"]
)
DAMAGE = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), SCRAPS), max_size=4)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("id"), inner),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def read_every_way(path):
    with suppress(UnbarbError):
        for post in FileSource(path).read():
            assert json.loads(wire.encode(post))["id"] == post.id
    with suppress(UnbarbError):
        assert read_labelled([str(path)], LabelledOptions()).known.any()


@given(st.sampled_from(sorted(SAMPLES)), DAMAGE)
def test_damaged_files(folder, name, damage):
    content = SAMPLES[name]
    for share, length, scrap in damage:
        at = int(share * len(content))
        content = content[:at] + scrap + content[at + length :]
    (folder / name).write_bytes(content)
    read_every_way(folder / name)


@given(st.sampled_from(ROWS), ANY_JSON, st.data())
def test_any_field_of_any_record_can_hold_anything(folder, row, value, data):
    row = holder = json.loads(json.dumps(row))
    while True:
        key = data.draw(st.sampled_from([*holder] if isinstance(holder, dict) else [0]))
        if not holder[key] or not isinstance(holder[key], dict | list) or data.draw(st.booleans()):
            break
        holder = holder[key]
    holder[key] = value
    (folder / "row.jsonl").write_text(f"{json.dumps(OWN)}\n{json.dumps(row)}\n")
    assert list(FileSource(folder / "row.jsonl").read())
    read_every_way(folder / "row.jsonl")


@pytest.mark.parametrize("microseconds", [7e22, 1e25])
def test_a_time_past_any_calendar_spoils_only_its_row(tmp_path, microseconds):
    (tmp_path / "a.jsonl").write_text(
        f"{json.dumps(EVENT | {'time_us': microseconds})}\n{LINES.decode()}"
    )
    broken, *rest = FileSource(tmp_path / "a.jsonl").read()
    assert (broken.error, len(rest)) == ("line 1: a malformed Jetstream record", len(ROWS))


SYNTAX = "( ) => ~> | / ? ! ^ $ @noun @nope:plural !keep !hate a an idiot damn 's , é 😀 #".split()
RULES = st.lists(
    st.tuples(st.sampled_from(SYNTAX), st.sampled_from(["", " ", " "])), max_size=7
).map(lambda parts: "".join(part + gap for part, gap in parts))


@given(
    RULES,
    st.sampled_from([" => ", " ~> "]),
    RULES,
    st.sampled_from(["substitute", "mask", "remove"]),
)
@example("idiot/", " => ", "/", "mask")
@example("idiot", " => ", ",", "substitute")
def test_any_rule_is_refused_or_works(pattern, arrow, answer, mode):
    try:
        policy = Policy(
            rules=[pattern + arrow + answer], allow=[answer] * (len(answer) > 9), mode=mode
        )
        moderator = Moderator("plugins_for_tests:Keywords", policy)
    except UnbarbError:
        return
    for result in moderator.moderate(["a damn idiot", "An idiot's é, 😀 # damn idiots!", "idiot"]):
        assert result.action != "error"
        if result.action == "rewritten" and mode != "mask" and not policy.allow:
            assert moderator.score([result.output])[0]["toxic"] < 0.5


@given(st.text(st.characters(codec=None) | st.sampled_from("shit f*ck@#&;1.' \n"), max_size=40))
def test_any_text_is_judged(moderator, text):
    [result] = moderator.moderate([f"damn idiot {text}"])
    assert result.action != "error"
    assert result.action != "rewritten" or result.output != result.text
    assert wire.decode(Result, wire.encode(result), source="", id="") == result
