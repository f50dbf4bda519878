"""What the live page is sent."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from unbarb.server.live.feed import LiveFeed
from unbarb.server.live.history import History
from unbarb.server.live.shelves import RESULTS_A_KIND
from unbarb.server.live.stream import Filter
from unbarb_shared.records import Result


def result(id, text="hello", action="passed", **fields):
    return Result(source="s", id=str(id), text=text, action=action, **fields)


def found(feed, **wanted):
    entries = Filter(**wanted).matching(feed.changes(None).newest_first)
    return [Result.model_validate_json(entry.json).id for entry in entries]


def test_common_results_never_push_out_rare_ones():
    feed = LiveFeed()
    feed.deliver([result("threat", "I'll STAB you", "withheld", labels=["threat"])])
    feed.deliver([result("help", labels=["self_harm"], review="self_harm")])
    feed.deliver([result(number) for number in range(RESULTS_A_KIND + 10)])
    assert len(found(feed)) == RESULTS_A_KIND + 2
    assert found(feed, label=["threat"]) == found(feed, search=" stab ") == ["threat"]
    assert found(feed, review=["self_harm"]) == ["help"]
    assert found(feed, label=["threat", "self_harm"], action=["passed"]) == ["help"]


def test_long_posts_are_bounded_in_bytes():
    feed = LiveFeed()
    feed.deliver([result(number, "x" * 100_000) for number in range(100)])
    assert found(feed) == [str(number) for number in range(99, 50, -1)]


@given(st.lists(st.lists(st.tuples(st.integers(0, 4), st.none() | st.text("ab", max_size=2)))))
def test_a_reader_ends_with_the_latest_version_of_each_post_and_no_deleted_one(batches):
    feed, position, shown, expected = LiveFeed(), None, {}, {}
    for batch in batches:
        feed.deliver(
            [Result.deletion("s", str(n)) if t is None else result(n, t) for n, t in batch]
        )
        expected |= {str(id): text for id, text in batch}
        changes = feed.changes(position)
        position = changes.position
        for _, id in changes.removed:
            shown.pop(id, None)
        for entry in Filter(search="a").matching(changes.newest_first):
            post = Result.model_validate_json(entry.json)
            shown[post.id] = post.text
        assert shown == {id: text for id, text in expected.items() if text and "a" in text}


def test_a_deleted_account_takes_its_posts_with_it_however_old():
    feed = LiveFeed()
    feed.deliver([result("at://ann/post/1"), result("at://anna/post/1")])
    position = feed.changes(None).position
    feed.deliver([Result.deletion("s", "at://ann")])
    assert found(feed) == ["at://anna/post/1"]
    assert ("s", "at://ann/post/1") in feed.changes(position).removed


def test_a_reader_that_may_have_missed_a_deletion_starts_again():
    feed = LiveFeed()
    feed.deliver([result("kept"), result("gone")])
    position = feed.changes(None).position
    feed.deliver([Result.deletion("s", str(id)) for id in ["gone", *range(6000)]])
    changes = feed.changes(position)
    assert (changes.reset, len(changes.newest_first)) == (True, 1)


@given(st.lists(st.integers(0, 5000), min_size=1).map(sorted))
def test_the_charts_outlast_the_posts_and_the_whole_run_counts_them_all(seconds):
    history = History()
    for second in seconds:
        history.add(second, Counter(posts=1))
    run = history.whole_run()["columns"]
    assert len(run) <= 60
    assert sum(column.get("posts", 0) for column in run) == len(seconds)
    assert history.last_minute(9000)["columns"][-1] == {"posts": seconds.count(seconds[-1])}
    assert history.rate(9000) == 0
