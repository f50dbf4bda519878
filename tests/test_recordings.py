import json
import signal
import subprocess
import time
from datetime import UTC, datetime

import pyarrow.parquet
import pytest

from conftest import COMMAND, ENVIRONMENT, lines, unbarb
from stack import KEYWORDS, eventually
from unbarb_extractor.files import FileSource
from unbarb_extractor.files.streams import zstd
from unbarb_extractor.filters import post_filter
from unbarb_extractor.options import FilterOptions
from unbarb_shared.records import Post

WHEN = datetime(2024, 5, 1, 9, tzinfo=UTC)
V1_WHEN = "Wed May 01 09:00:00 +0000 2024"
V2 = {"id": "11", "text": "a &amp;lt; b &amp; c…", "edit_history_tweet_ids": ["11"]}
RETWEET = {**V2, "text": "RT @sam: cut…", "referenced_tweets": [{"type": "retweeted", "id": "5"}]}
ORIGINAL = {"id": "5", "text": "cut…", "note_tweet": {"text": "whole &amp; long"}}
COMMIT = {
    "collection": "app.bsky.feed.post",
    "rkey": "k",
    "operation": "create",
    "record": {"text": "hi"},
}
AT = "at://did:plc:a/app.bsky.feed.post/k"


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [{"data": [V2, {**RETWEET, "id": "12", "edit_history_tweet_ids": ["12"]}],
              "includes": {"tweets": [ORIGINAL]}, "__twarc": {}},
             {"meta": {"result_count": 0}}],
            [("x", "11", "a &lt; b & c…"), ("x", "12", "RT @sam: whole & long")],
        ),
        (
            [{**RETWEET, "referenced_tweets": [{"type": "retweeted", **ORIGINAL}]}],
            [("x", "11", "RT @sam: whole & long")],
        ),
        (
            [{"id": "20", "text": "cut…", "note_post": {"text": "edited"},
              "edit_history_post_ids": ["9", "20"]}],
            [("x", "9", "edited")],
        ),
        (
            [{"id": 1.1e18, "id_str": "1100000000000000001", "created_at": V1_WHEN,
              "text": "RT @sam: cut…", "source": "web",
              "retweeted_status": {"text": "cut…", "extended_tweet": {"full_text": "all &gt;"}}}],
            [("x", "1100000000000000001", "RT @sam: all >")],
        ),
        (
            [{"id": "c1", "body": "&gt; a &amp;amp; b", "created_utc": "1714554000"},
             {"id": "s1", "title": "Title", "selftext": "Body", "created_utc": 1714554000},
             {"id": "s2", "title": "Title", "selftext": "[removed]", "created_utc": 1714554000},
             {"id": "s3", "title": "[deleted by user]", "selftext": "[removed]", "created_utc": 1},
             {"id": "c2", "body": "oops", "created_utc": 1, "_meta": {"was_deleted_later": True}}],
            [("reddit", "t1_c1", "> a &amp; b"), ("reddit", "t3_s1", "Title\n\nBody"),
             ("reddit", "t3_s2", "Title"), ("reddit", "t3_s3", "[deleted]"),
             ("reddit", "t1_c2", "[deleted]")],
        ),
        (
            [{"did": "did:plc:a", "time_us": 1, "kind": "identity"},
             {"did": "did:plc:a", "time_us": 2, "commit": COMMIT},
             {"$type": "message", "payload": {"did": "did:plc:a", "time": WHEN.isoformat(),
                                              **COMMIT, "operation": "delete"}}],
            [("bluesky", AT, "hi"), ("bluesky", AT, None)],
        ),
    ],
    ids=["twarc pages", "twarc flattened", "renamed fields", "v1.1", "reddit", "jetstream"],
)  # fmt: skip
def test_a_recording_is_recognised(tmp_path, rows, expected):
    (tmp_path / "feed").write_text(json_lines(*rows))
    posts = list(FileSource(tmp_path / "feed").read())
    assert [(post.source, post.id, post.text) for post in posts] == expected


def test_a_deleted_account_in_a_recording_takes_its_posts_with_it(tmp_path):
    def event(did, rkey=None, status=None):
        commit = {"collection": "app.bsky.feed.post", "operation": "create", "rkey": rkey}
        body = {"commit": commit | {"record": {"text": "hi"}}}
        return {"did": did, "time_us": 1, **(body if rkey else {"account": {"status": status}})}

    earlier, later = tmp_path / "1.jsonl", tmp_path / "2.jsonl"
    earlier.write_text(json_lines(event("gone", "a"), event("away", "b")))
    accounts = event("away", status="deactivated"), event("gone", status="deleted")
    later.write_text(json_lines(event("gone", "c"), *accounts))
    posts = lines(unbarb("extract", tmp_path).stdout)
    a, _, c = (post["id"] for post in posts if post["op"] == "post")
    assert [post["id"] for post in posts if post["op"] == "delete"] == [c, a, "at://gone"]
    resumed = FileSource(later).read(next(FileSource(later).read()).cursor)
    assert [(post.op, post.id) for post in resumed] == [("delete", c), ("delete", "at://gone")]


def test_an_x_archive_gets_its_long_posts_from_the_notes_beside_it(tmp_path):
    tweets = [{"tweet": {"id_str": "7", "full_text": "cut…", "created_at": V1_WHEN}}]
    notes = [{"noteTweet": {"createdAt": "2024-05-01T09:00:00.000Z", "core": {"text": "a & b"}}}]
    (tmp_path / "tweets.js").write_text("window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2))
    (tmp_path / "note-tweet.js").write_text("window.YTD.note_tweet.part0 = " + json.dumps(notes))
    [post] = lines(unbarb("extract", tmp_path).stdout)
    assert (post["id"], post["text"], post["created_at"]) == ("7", "a & b", "2024-05-01T09:00:00Z")


@pytest.fixture
def dumps(tmp_path):
    """Two dumps whose frames ask for a 2 GB window, as Pushshift's do."""
    (tmp_path / "dumps").mkdir()
    for month in (0, 1):
        comments = [
            {
                "id": f"c{n}",
                "body": ["I like tea", "the damn teapot", "[deleted]"][n % 3],
                "subreddit": ["Tea", "coffee"][n % 2],
                "created_utc": int(WHEN.timestamp()) + 3600 * n,
            }
            for n in range(300 * month, 300 * month + 300)
        ]
        options = {zstd.CompressionParameter.window_log: 31}
        with zstd.open(tmp_path / "dumps" / f"RC_{month}.zst", "wt", options=options) as dump:
            dump.write(json_lines(*comments))
    return tmp_path / "dumps"


def ids(*arguments):
    return [int(post["id"][4:]) for post in lines(unbarb("extract", *arguments).stdout)]


def test_folders_globs_and_filters(dumps):
    assert ids(dumps) == ids(dumps / "RC_*.zst") == list(range(600))
    assert ids(dumps, "--community", "r/tea", "--keyword", "TEA") == list(range(0, 600, 6))
    assert ids(dumps, "--since", "2024-05-02", "--until", "2024-05-03") == list(range(15, 39))
    sample = ids(dumps, "--sample", 0.2)
    assert 90 < len(sample) < 150
    assert sample == ids(dumps, "--sample", 0.2) != ids(dumps, "--sample", 0.2, "--seed", 1)


@pytest.mark.parametrize(
    ("keyword", "text", "kept"),
    [
        ("猫", "我的猫很可爱", True),
        ("ゲーム", "このゲームは楽しい", True),
        ("고양이", "우리 고양이가 잔다", True),
        ("python", "我在学Python语言", True),
        ("猫", "我的狗很可爱", False),
        ("कम", "पानी कम है", True),
        ("कम", "पानी की कमी है", False),
        ("c++", "I like C++.", True),
        ("tea", "a teapot", False),
    ],
)
def test_a_keyword_is_a_whole_word_in_any_script(keyword, text, kept):
    keeps = post_filter(FilterOptions(keyword=[keyword]))
    assert keeps(Post(source="s", id="1", text=text)) is kept


@pytest.mark.parametrize("name", ["tea", "r/Tea"])
def test_a_community_is_found_in_either_spelling(name):
    keeps = post_filter(FilterOptions(community=[name]))
    written = ["r/tea", "Tea", " tea ", "r/steam", None]
    assert [c for c in written if keeps(Post(source="s", id="1", community=c))] == written[:3]


def test_a_date_filter_reads_each_plain_spelling_and_refuses_to_guess(tmp_path):
    path = tmp_path / "posts.csv"
    dates = ["2024-05-02", "2024/05/02 09:00", "1714640400", "1714640400000", "2023-01-01", ""]
    path.write_text("Date,text\n" + "".join(f"{date},hi\n" for date in dates))
    assert len(lines(unbarb("extract", path, "--since", "2024-05-01").stdout)) == 4
    path.write_text("Date,text\n05/02/2024,hi\n")
    assert b"'05/02/2024'" in unbarb("extract", path, "--since", "2024-05-01", status=1).stderr


def test_scores_only_rewrites_nothing(dumps, tmp_path):
    unbarb("run", dumps, "--scores-only", "-o", tmp_path / "out.parquet", "--model", KEYWORDS)
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert table["action"][:3] == ["passed", "withheld", "skipped"]
    assert (table["toxic"][:3], table["subreddit"][:2]) == ([0.1, 0.9, None], ["Tea", "coffee"])


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_a_killed_run_resumes_with_no_row_lost_or_doubled(dumps, tmp_path, ending):
    out, whole = tmp_path / f"out.{ending}", tmp_path / f"whole.{ending}"
    state = tmp_path / f"out.{ending}.state"
    command = ["run", dumps, "--model", KEYWORDS, "--batch-size", "20", "-o"]
    slowly = [*COMMAND, *command, out, "--resume", "--model-option", "delay=0.05"]
    for stop, input in ((signal.SIGKILL, "0"), (signal.SIGINT, "0"), (signal.SIGKILL, "1")):
        before = state.exists() and state.read_text()
        process = subprocess.Popen(slowly, env=ENVIRONMENT)
        eventually(lambda b=before, i=input: state.exists() and f'"{i}"' in state.read_text() != b)
        process.send_signal(stop)
        assert process.wait(60) != 0
    with (out if ending == "jsonl" else tmp_path / "out.csv.partial").open("a") as torn:
        torn.write('{"half a line')
    assert b"other inputs" in unbarb(*command, out, "--resume", "--sample", 0.5, status=1).stderr
    unbarb(*command, out, "--resume")
    unbarb(*command, whole)
    assert out.read_bytes() == whole.read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dumps", out.name, whole.name]


def test_a_replay_keeps_a_multiple_of_the_recordings_pace():
    rows = json_lines(*({"text": "hi", "created_at": f"2024-05-01T09:00:0{s}"} for s in (0, 8)))
    started = time.monotonic()
    assert len(lines(unbarb("extract", "-", "--pace", 4, input=rows.encode()).stdout)) == 2
    assert time.monotonic() - started >= 2


def test_a_pace_is_refused_for_a_feed_with_no_dates():
    rows = [{"text": "hi"}, {"text": "hi", "created_at": "2024-05-01T09:00:00"}]
    refused = unbarb("extract", "-", "--pace", 4, input=json_lines(rows[0]).encode(), status=1)
    assert (refused.stdout, b"--pace needs dates" in refused.stderr) == (b"", True)
    mixed = unbarb("extract", "-", "--pace", 4, input=json_lines(*rows).encode())
    assert len(lines(mixed.stdout)) == 2


def test_resuming_a_finished_feed_sends_nothing_again(dumps, tmp_path):
    resuming = (dumps, "--resume", "--state", tmp_path / "state")
    assert len(ids(*resuming)) == 600
    assert ids(*resuming) == []
