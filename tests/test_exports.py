"""The exports of chat and forum services need no option. All of these records are made up."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from unbarb_extractor.files import FileSource
from unbarb_extractor.platforms.markup import from_html
from unbarb_extractor.stage import expand
from unbarb_shared import wire

WHEN = datetime(2024, 3, 5, 10, tzinfo=UTC)
ISO, UNIX = WHEN.isoformat(), int(WHEN.timestamp())
DISCORD = {
    "id": "1",
    "type": "Default",
    "timestamp": ISO,
    "content": "hi",
    "author": {"name": "al"},
}
SLACK = {"type": "message", "user": "U1", "text": "a &amp; b", "ts": f"{UNIX}.000000"}
TELEGRAM = {
    "id": 1, "type": "message", "date": "2024-03-05T12:00:00", "date_unixtime": str(UNIX),
    "from": "al", "text": ["so ", {"type": "bold", "text": "loud"}],
}  # fmt: skip
CHAT = {"name": "club", "type": "private_group", "id": 9, "messages": [TELEGRAM]}
NOTE = {
    "id": "n",
    "summary": "cw",
    "content": "<p>a<br>b &amp; <b>c</b></p>",
    "attachment": [{"name": "alt"}],
}
SNIPPET = {"textDisplay": "it&#39;s", "authorDisplayName": "al", "publishedAt": ISO}
THREAD = {
    "id": "c", "snippet": {"videoId": "v", "topLevelComment": {"id": "c", "snippet": SNIPPET}},
    "replies": {"comments": [{"id": "c.1", "snippet": SNIPPET | {"textOriginal": "<3"}}]},
}  # fmt: skip
COMMENT = {"id": "a", "body": "hi", "author": "al", "subreddit": "tea", "created_utc": UNIX}


def listing(*children):
    return {"kind": "Listing", "data": {"children": [{"kind": k, "data": d} for k, d in children]}}


REPLIES = listing(("t1", COMMENT | {"id": "b"}), ("more", {}))
EXPORTS = {
    "discord.json": (
        {"guild": {"id": "5"}, "channel": {"name": "club"}, "messages": [DISCORD]},
        [("1", "hi", "al", "club")],
    ),
    "discord.csv": (
        f"ID,Timestamp,Contents,Attachments\n1,{ISO},hi,\n",
        [("1", "hi", None, "club")],
    ),
    "slack.json": ([SLACK], [(SLACK["ts"], "a & b", "U1", "club")]),
    "telegram.json": (CHAT, [("1", "so loud", "al", "club")]),
    "telegram-account.json": (
        {"contacts": {"list": [{"first_name": "al"}]}, "chats": {"list": [CHAT, CHAT | {"id": 8}]}},
        [("9:1", "so loud", "al", "club"), ("8:1", "so loud", "al", "club")],
    ),
    "messenger.json": (
        {
            "participants": [{"name": "al"}],
            "messages": [
                {"sender_name": "al", "timestamp_ms": UNIX * 1000, "content": "caf\u00c3\u00a9"},
                {"sender_name": "al", "timestamp_ms": UNIX * 1000, "photos": [{"uri": "a.jpg"}]},
            ],
            "title": "Pals",
        },
        [("1", "café", "al", "Pals"), ("2", "", "al", "Pals")],
    ),
    "outbox.json": (
        {"orderedItems": [
            {"id": "x", "type": "Create", "actor": "al", "published": ISO, "object": NOTE},
            {"id": "y", "type": "Announce", "actor": "al", "published": ISO, "object": "link"},
        ]},
        [("n", "cw\n\na\nb & c\n\nalt", "al", None), ("y", "", "al", None)],
    ),
    "youtube.json": ({"items": [THREAD]}, [("c", "it's", "al", "v"), ("c.1", "<3", "al", "v")]),
    "takeout.csv": (
        "Comment ID,Channel ID,Comment Create Timestamp,Video ID,Comment Text\n"
        f'c,al,{ISO},v,"{{""text"":""hi ""}},{{""text"":""you""}}"\n',
        [("c", "hi you", "al", "v")],
    ),
    "discourse.json": (
        {"category_id": 4, "post_stream": {"posts": [
            {"id": 1, "username": "al", "cooked": "<p>hi</p>", "created_at": ISO},
        ]}},
        [("1", "hi", "al", "4")],
    ),
    "reddit.json": (
        [listing(("t1", COMMENT | {"replies": REPLIES}))],
        [("t1_a", "hi", "al", "tea"), ("t1_b", "hi", "al", "tea")],
    ),
    "reddit.csv": (
        f"id,title,body,created_utc,subreddit\na,Title,,{UNIX}.0,tea\n",
        [("t3_a", "Title", None, "tea")],
    ),
    "twarc.csv": (
        "id,conversation_id,created_at,text,author.username,edit_history_tweet_ids\n"
        f'4,4,{ISO},late\\nagain,al,"[""4""]"\n',
        [("4", "late\nagain", "al", None)],
    ),
}  # fmt: skip


def read(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return list(FileSource(path).read())


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_ids_texts_authors_channels_and_dates(tmp_path, name):
    content, expected = EXPORTS[name]
    posts = read(tmp_path / "club" / name, content)
    assert [(p.id, p.text, p.author, p.community) for p in posts] == expected
    assert {post.created_at for post in posts} == {WHEN}


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<P>a</P><ul><li>b<br/>c</li></ul><!-- d -->", "a\n\nb\nc"),
        ("""<img title='alt="no"' ALT="1 > 0 &amp; <b>" src=x><img src=y>""", "1 > 0 & <b>"),
        ('<a href="x?a>b">&amp;lt;</a> 1 < 2 <3', "&lt; 1 < 2 <3"),
        ("<![you idiot <a b", "<![you idiot <a b"),
    ],
)
def test_html_gives_what_a_reader_sees(html, text):
    assert from_html(html) == text


@given(st.lists(st.sampled_from(["<", "<a ", "<img ", "<![", "<!--", ">", '"', "'", "&#", "9"])))
@example(["&#", "9" * 5000])
@example(['<a b="'] * 16_000)
def test_no_broken_html_swallows_the_words_that_follow_it(pieces):
    assert from_html("".join(pieces) + " the end").endswith("the end")


def test_an_export_past_the_row_limit_is_read_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "MAX_ROW_CHARACTERS", 20_000)
    long_chat = CHAT | {"messages": [TELEGRAM | {"id": n} for n in range(1500)]}
    chats = {"about": "x", "list": [CHAT | {"id": 7}, long_chat, CHAT | {"id": 8}]}
    posts = read(tmp_path / "a.json", {"contacts": [{"first_name": "al"}], "chats": chats})
    assert [post.id for post in posts] == ["7:1", *(f"9:{n}" for n in range(1500)), "8:1"]
    assert {post.community for post in posts} == {"club"}


def test_a_cut_export_gives_its_whole_records_and_an_error(tmp_path):
    whole = json.dumps(CHAT | {"messages": [TELEGRAM] * 3})
    posts = read(tmp_path / "a.json", whole[:-30])
    assert [post.text for post in posts] == ["so loud", "so loud", None]
    assert "not valid JSON" in posts[-1].error


def test_a_broken_record_of_an_export_takes_no_other_records_id(tmp_path):
    posts = read(tmp_path / "a.json", CHAT | {"messages": [TELEGRAM | {"id": 2}, None]})
    assert [(post.id, bool(post.error)) for post in posts] == [("2", False), ("row-2", True)]


def test_a_record_with_an_exports_keys_and_its_own_text_column_is_the_users(tmp_path):
    [post] = read(tmp_path / "a.json", [{"sender_name": "al", "timestamp_ms": 1, "body": "hi"}])
    assert post.text == "hi"


def test_a_slack_folder_is_read_without_its_lists_of_users_and_channels(tmp_path):
    for name in ("users.json", "channels.json", "general/2024-03-05.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("[]")
    assert expand([str(tmp_path)]) == [str(tmp_path / "general" / "2024-03-05.json")]


def test_reddits_own_id_stays_for_joining_back(tmp_path):
    [post] = read(tmp_path / "a.json", [COMMENT])
    assert (post.id, post.meta["id"]) == ("t1_a", "a")


def test_the_posts_of_one_second_in_an_x_archive_each_keep_their_own_text(tmp_path):
    notes = [f"{start} & {'more ' * 70}end" for start in ("First", "Second")]
    cut = [f"@al {note.replace('&', '&amp;')[:270]}… https://t.co/x" for note in notes]
    short = ["First", "Trailing off…"]
    written = "Tue Mar 05 10:00:00 +0000 2024"
    entries = [{"noteTweet": {"createdAt": ISO, "core": {"text": text}}} for text in notes[::-1]]
    (tmp_path / "note-tweet.js").write_text(f"window.YTD.note_tweet.part0 = {json.dumps(entries)}")
    tweets = [
        {"tweet": {"id_str": "1", "created_at": written, "full_text": t}} for t in cut + short
    ]
    posts = read(tmp_path / "tweets.js", f"window.YTD.tweets.part0 = {json.dumps(tweets)}")
    assert [post.text for post in posts] == notes + short


def test_the_description_of_a_bluesky_image_is_read(tmp_path):
    record = {"text": "Look", "embed": {"media": {"images": [{"alt": "a fern"}, {"alt": ""}]}}}
    commit = {"collection": "app.bsky.feed.post", "rkey": "k", "operation": "create"}
    [post] = read(
        tmp_path / "a.json", {"did": "d", "time_us": 1, "commit": commit | {"record": record}}
    )
    assert post.text == "Look\n\na fern"


@pytest.mark.parametrize("column", ["community", "Channel Name", "board", "Forum"])
def test_a_community_is_found_by_its_usual_names(tmp_path, column):
    path = tmp_path / "posts.csv"
    path.write_text(f"id,{column},text\n1,gaming,hello\n")
    assert [post.community for post in FileSource(path).read()] == ["gaming"]
