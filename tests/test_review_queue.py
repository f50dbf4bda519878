"""The review queue. Each test that takes `database` runs on SQLite and on PostgreSQL."""

import random
import re
import shutil
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

from conftest import COMMAND, ENVIRONMENT, FEED, ROOT, lines, unbarb
from serving import TAGGED
from stack import eventually
from unbarb.review import schema
from unbarb.review.browsing import CLAIM_SECONDS, Filter, claim_next, page_of_items, page_of_log
from unbarb.review.decisions import ConflictError, NotInQueueError, Ruling, decide, request_review
from unbarb.review.examples import decided_posts
from unbarb.review.outcomes import LogReader, outcomes_after
from unbarb.review.queue import ReviewQueue
from unbarb.review.summary import summarize
from unbarb_shared.errors import ConfigError, SinkError
from unbarb_shared.records import Action, Result, apply_edits

DAY = 24 * 3600


class Clock:
    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now


@pytest.fixture
def queue(database):
    with closing(ReviewQueue(database, days=30, clock=Clock())) as queue:
        yield queue


def held(id, text="held", labels=("insult",), review="withheld", **fields):
    fields = {"source": "http", "action": "withheld", "flagged": True} | fields
    return Result(id=id, text=text, labels=labels, review=review, **fields)


def shown(id, text="fine", **fields):
    return Result(source="http", id=id, text=text, output=text, action="passed", **fields)


def deletion(id):
    return Result.deletion("http", id)


def items(queue, **wanted):
    return page_of_items(queue.database, Filter(**wanted), 200, None).items


def ids(queue, **wanted):
    return [item.id for item in items(queue, **wanted)]


def rule(queue, id, decision, by="ann", **fields):
    return decide(queue, Ruling(id=id, decision=decision, **fields), by).case


def outcomes(queue, position=0):
    with queue.database.reading() as connection:
        return outcomes_after(connection, position)


def all_that_is_stored(queue):
    """Every row, and for SQLite every byte of its files."""
    with queue.database.reading() as connection:
        rows = [connection.execute(select(t)).all() for t in schema.metadata.tables.values()]
    stored = repr([[tuple(row) for row in table] for table in rows]).encode()
    path = Path(queue.database.name)
    files = [str(file) for file in (path, Path(f"{path}-wal")) if file.exists()]
    # Closing a file in this process would drop SQLite's locks on it.
    return stored + (subprocess.check_output(["cat", *files]) if files else b"")


def test_the_most_urgent_come_first_and_pages_hold_each_item_once(queue):
    rewritten = shown("appealed").model_copy(update={"action": Action.REWRITTEN, "output": "ok"})
    queue.admit(
        [
            shown("doubtful", review="doubtful"),
            held("foreign", labels=[], review="unsupported", action="unsupported"),
            held("first"),
            shown("fine"),
            held("threat", labels=["toxic", "threat"]),
            held("second"),
            shown("help", review="self_harm"),
        ]
    )
    request_review(queue, "report", "http", "reported", judged=shown("reported"))
    request_review(queue, "appeal", "http", "appealed", judged=rewritten)
    seen, after = [], None
    for _ in range(3):
        page = page_of_items(queue.database, Filter(), 3, after)
        seen, after = seen + [item.id for item in page.items], page.next
        rule(queue, page.items[-1].id, "withhold")
    assert after is None
    assert seen == "help threat first second appealed reported foreign doubtful".split()


def test_filters_and_search_take_their_words_literally(queue):
    queue.admit(
        [
            held("1", "100% GRÜN\0 here", community="Garten\0"),
            held("2", "100 green", labels=["severe_toxic"], community="cars", author="Zoë"),
            held("3", "it's a_b", labels=["toxic", "threat"], community="Cars"),
        ]
    )
    assert ids(queue, search="0%") == ids(queue, search="here grün") == ["1"]
    assert ids(queue, community="Garten\0") == ["1"]
    assert ids(queue, search="_") == ids(queue, search="'") == ids(queue, label="toxic") == ["3"]
    assert ids(queue, community="CARS") == ["3", "2"]
    assert ids(queue, community="cars", kind="withheld") == ids(queue, search="ZOË") == ["2"]


def test_any_id_and_text_come_back_whole(queue):
    long = random.Random(0).randbytes(9000).hex()
    posts = [
        held("b:c", source="a"),
        held("c", source="a:b"),
        held(f"{long}\0", "😀\0", community=long),
    ]
    queue.admit(posts)
    rule(queue, posts[2].id, "edit", output="a\0b")
    assert [(item.source, item.id) for item in items(queue)] == [("a", "b:c"), ("a:b", "c")]
    [decided] = items(queue, decided=True)
    assert (decided.id, decided.text, decided.output) == (posts[2].id, "😀\0", "a\0b")


def test_each_decision_gives_a_result_that_a_replay_gets_too(queue):
    posts = [held("1"), held("2"), shown("3", review="doubtful")]
    queue.admit(posts)
    rule(queue, "1", "release")
    rule(queue, "2", "edit", output="kinder")
    rule(queue, "3", "withhold", labels=["threat"])
    replayed = queue.admit(posts)
    assert [(r.action, r.output, r.flagged, r.labels, r.review) for r in replayed] == [
        ("passed", "held", False, [], None),
        ("rewritten", "kinder", True, ["insult"], None),
        ("withheld", None, True, ["threat"], None),
    ]
    assert apply_edits(replayed[1].text, replayed[1].edits) == "kinder"
    assert outcomes(queue).results == replayed == queue.admit(replayed)
    assert ids(queue) == []


def test_an_edit_voids_a_decision_and_a_replay_of_both_texts_does_not(queue):
    first, second = held("1", "first"), held("1", "second")
    queue.admit([first])
    seen = rule(queue, "1", "release").version
    assert queue.admit([second]) == [second]
    assert [item.text for item in items(queue)] == ["second"]
    assert outcomes(queue).results == []
    with pytest.raises(ConflictError, match="edited"):
        rule(queue, "1", "release", version=seen)
    rule(queue, "1", "edit", output="kinder")
    assert [queue.admit([post])[0].output for post in (first, second)] == ["first", "kinder"]
    assert ids(queue) == []


def test_an_error_on_the_same_text_takes_nothing_out_of_the_queue(queue):
    queue.admit([held("1")])
    queue.admit([Result.failure("the model broke", source="http", id="1", text="held")])
    assert [item.action for item in items(queue)] == ["withheld"]


@pytest.mark.parametrize("seed", range(4))
def test_replaying_any_part_of_a_feed_changes_nothing(queue, seed):
    chance, feed = random.Random(seed), []

    def state():
        found = items(queue) + items(queue, decided=True)
        return sorted((i.id, i.text, i.action, i.waiting, i.version) for i in found)

    for step in range(40):
        deleted = {result.id for result in feed if result.op == "delete"}
        id = chance.choice([str(n) for n in range(50) if str(n) not in deleted][:6])
        feed += chance.choices([held(id, f"{step}"), shown(id, f"{step}"), deletion(id)], [4, 2, 1])
        queue.admit(feed[-1:])
        if chance.random() < 0.4 and (waiting := ids(queue)):
            rule(queue, chance.choice(waiting), chance.choice(["release", "withhold"]))
        elif chance.random() < 0.5 and feed[-1].output:
            request_review(queue, "report", "http", id, judged=feed[-1])
    before = state()
    assert before
    for start, size in ((0, 1), (0, 40), (chance.randrange(40), 3)):
        for position in range(start, len(feed), size):
            queue.admit(feed[position : position + size])
        assert state() == before


def test_a_deletion_erases_the_text_the_edit_and_the_note_for_good(queue):
    post = held("1", "secret words " * 2000, author="secret author")
    queue.admit([held("1", "secret draft")])
    rule(queue, "1", "edit", output="secret first edit")
    queue.admit([post])
    request_review(queue, "appeal", "http", "1", note="secret note")
    rule(queue, "1", "edit", output="secret edit")
    assert b"secret" in all_that_is_stored(queue)
    queue.admit([deletion("1")])
    assert b"secret" not in all_that_is_stored(queue)
    assert queue.admit([post])[0].output is None
    with pytest.raises(NotInQueueError):
        request_review(queue, "appeal", "http", "1", judged=post)
    assert b"secret" not in all_that_is_stored(queue)
    assert outcomes(queue).results == []
    assert [e.moderator for e in page_of_log(queue.database, 9, None).entries].count("ann") == 2
    queue.admit([held("1", "a new post under the old id")])
    assert ids(queue) == ["1"]


def test_an_old_release_never_outlasts_the_deletion_that_followed_it(queue):
    queue.admit([held("1")])
    rule(queue, "1", "release")
    queue.admit([deletion("1")])
    queue.clock.now += 31 * DAY
    queue.tidy()
    assert queue.admit([held("1")])[0].output is None


def test_a_deleted_bluesky_account_takes_its_posts_with_it_however_old(queue):
    expired, waiting, others = "at://did:plc:a/post/1", "at://did:plc:a/post/2", "at://did:plc:ab/1"
    queue.admit([held(expired, "secret one")])
    rule(queue, expired, "edit", output="secret edit")
    queue.clock.now += 31 * DAY
    queue.tidy()
    queue.admit([held(waiting, "secret two"), held(others)])
    queue.admit([deletion("at://did:plc:a")])
    assert ids(queue) == [others]
    assert b"secret" not in all_that_is_stored(queue)


@pytest.mark.parametrize("seed", range(3))
def test_no_trace_of_a_deleted_post_stays_in_a_busy_file(tmp_path, seed):
    chance, alive = random.Random(seed), set()

    def post(id):
        return held(id, f"<{id}>" * chance.randrange(1, 60))

    with closing(ReviewQueue(str(tmp_path / "queue.db"))) as queue:
        for start in range(0, 1500, 100):
            new = [str(number) for number in range(start, start + 100)]
            alive.update(new)
            queue.admit([post(id) for id in new + chance.sample(sorted(alive), 30)])
            for id in chance.sample(ids(queue), 5):
                rule(queue, id, "edit", output=post(id).text)
            doomed = chance.sample(sorted(alive), 70)
            alive.difference_update(doomed)
            queue.admit([deletion(id) for id in doomed])
        stored = all_that_is_stored(queue)
    assert {id.decode() for id in re.findall(rb"<(\d+)>", stored)} == alive


def test_old_items_expire_and_their_decisions_still_stand(queue):
    queue.admit([held("1", "secret one"), held("2", "secret two")])
    rule(queue, "2", "release")
    request_review(queue, "report", "http", "4", judged=shown("4", "secret"), note="secret")
    queue.admit([shown("4", "edited since")])
    queue.clock.now += 29 * DAY
    queue.admit([held("1", "secret one"), held("3")])
    queue.clock.now += 2 * DAY
    queue.tidy()
    assert (ids(queue), ids(queue, decided=True)) == (["3"], [])
    assert b"secret" not in all_that_is_stored(queue)
    assert queue.admit([held("2", "secret two")])[0].action == "passed"


def test_a_note_lasts_as_long_as_its_item(queue):
    queue.admit([held("1")])
    request_review(queue, "appeal", "http", "1", note="It was a quote")
    queue.clock.now += 29 * DAY
    request_review(queue, "appeal", "http", "1", note="Please look")
    queue.clock.now += 2 * DAY
    queue.tidy()
    assert [entry.note for entry in items(queue)[0].history] == ["It was a quote", "Please look"]


def test_a_request_that_adds_nothing_does_not_put_off_the_expiry(queue):
    queue.admit([held("1")])
    for days in (29, 2):
        assert request_review(queue, "appeal", "http", "1")
        queue.clock.now += days * DAY
    queue.tidy()
    assert ids(queue) == []


def test_a_decision_keeps_the_meta_that_another_process_stored(queue, database):
    with closing(ReviewQueue(database, with_meta=True)) as other:
        other.admit([held("1", meta={"thread": 7})])
    queue.admit([held("2", meta={"thread": 8})])
    for id in "12":
        rule(queue, id, "release")
    assert [result.meta for result in outcomes(queue).results] == [{"thread": 7}, {}]


def test_of_moderators_who_decide_at_once_exactly_one_wins(queue):
    def attempt(name):
        try:
            return rule(queue, "1", "edit", by=name, output=name).decision.moderator
        except ConflictError:
            return None

    queue.admit([held("1")])
    with ThreadPoolExecutor(8) as pool:
        [winner] = filter(None, pool.map(attempt, "abcdefgh"))
    assert attempt(winner) == winner  # a retry is no conflict
    [entry] = page_of_log(queue.database, 9, None).entries
    assert (entry.moderator, entry.output) == (winner, winner)
    assert entry.at.timestamp() == pytest.approx(queue.clock.now, abs=0.01)


def test_undo_goes_back_one_decision_at_a_time_and_keeps_the_place(queue):
    queue.admit([held("1"), held("2")])
    seen = rule(queue, "1", "withhold").version
    with pytest.raises(ConflictError, match="ann has already decided"):
        rule(queue, "1", "undo", by="bob")
    seen = rule(queue, "1", "release", by="bob", version=seen).version
    undone = rule(queue, "1", "undo", by="bob", version=seen)
    assert undone.decision.event == "withhold"
    position = outcomes(queue).position
    rule(queue, "1", "undo", by="bob", version=undone.version)
    assert ids(queue) == ["1", "2"]
    [result] = outcomes(queue, position).results
    assert (result.review, result.decision, bool(result.decided_at)) == ("withheld", None, True)


def test_moderators_get_different_posts_until_a_claim_runs_out(queue):
    def opens(name, **more):
        item = claim_next(queue, name, Filter(), **more)
        return item and item.id

    queue.admit([held("1"), held("2")])
    assert [opens("ann"), opens("bob"), opens("cy"), opens("ann")] == ["1", "2", None, "1"]
    first, second = (item.number for item in items(queue))
    queue.admit([shown("urgent", review="self_harm")])
    assert opens("bob", preferred=second) == "2"
    assert opens("cy", preferred=second) == "urgent"
    queue.clock.now += CLAIM_SECONDS + 1
    assert [opens("dee"), opens("eve", skipped=[first])] == ["urgent", "2"]


def test_an_appeal_reopens_a_decision_once(queue):
    queue.admit([held("1"), held("2")])
    assert request_review(queue, "appeal", "http", "2")
    rule(queue, "1", "withhold")
    assert request_review(queue, "appeal", "http", "1", note="It was a quote")
    assert [(i.id, i.kind) for i in items(queue, kind="appeal")] == [
        ("2", "withheld"),
        ("1", "appeal"),
    ]
    rule(queue, "1", "withhold", by="bob")
    assert not request_review(queue, "appeal", "http", "1", note="Again")
    with pytest.raises(ConflictError, match="nothing to report"):
        request_review(queue, "report", "http", "1")
    with pytest.raises(ConflictError, match="another text"):
        request_review(queue, "appeal", "http", "1", judged=held("1", "other"))


def test_an_appeal_is_found_and_counted_though_a_report_came_first(queue):
    rewritten = held("1", review=None, action="rewritten", output="milder")
    for request in ("report", "appeal"):
        request_review(queue, request, "http", "1", judged=rewritten)
    assert [item.kind for item in items(queue, kind="appeal")] == ["appeal"]
    assert summarize(queue).kinds["appeal"] == 1


def test_the_summary_and_the_labelled_data_follow_the_decisions(queue, database):
    queue.admit([held(id, labels=["toxic", "insult"], community="Cars") for id in "1234"])
    queue.clock.now += 60
    queue.admit([shown("5", review="self_harm")])
    rule(queue, "1", "release")
    rule(queue, "2", "withhold", labels=["toxic"])
    rule(queue, "3", "withhold")
    summary = summarize(queue)
    assert (summary.waiting, summary.decided, summary.oldest_wait_seconds) == (2, 3, 60)
    assert {kind: n for kind, n in summary.kinds.items() if n} == {"self_harm": 1, "withheld": 1}
    assert summary.communities == {"cars": 1}
    assert {name: (r.overturned, r.decided) for name, r in summary.labels.items()} == {
        "toxic": (1, 3),
        "insult": (2, 3),
    }
    assert [(p.result.id, p.decision, p.corrected_labels) for p in decided_posts(database)] == [
        ("1", "release", None),
        ("2", "withhold", ["toxic"]),
        ("3", "withhold", None),
    ]


def test_a_reader_keeps_its_position(queue):
    def read(name):
        results = []
        LogReader(queue.database, name).read(results.extend, holding_writers=False)
        return [result.id for result in results]

    queue.admit([held("1"), held("2")])
    rule(queue, "1", "release")
    assert read("a") == ["1"]
    rule(queue, "2", "release")
    assert (read("a"), read("a"), read("b")) == (["2"], [], ["1", "2"])


def test_the_migrations_give_the_schema_and_a_newer_one_is_refused(queue, database):
    with queue.database.writing() as connection:
        settings = {"version_table": schema.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=settings)
        assert compare_metadata(context, schema.metadata) == []
        connection.execute(text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '999'"))
    with pytest.raises(ConfigError, match="newer unbarb"):
        ReviewQueue(database)


def test_a_queue_of_version_1_opens_with_all_that_it_held(database):
    """Never write these files again: every later migration must start from them."""
    stored = ROOT / "tests" / "stored" / "review-1"
    if "://" in database:
        with psycopg.connect(database) as connection:
            connection.execute((stored / "queue.sql").read_bytes())
    else:
        shutil.copy(stored / "queue.db", database)
    fed = [Result.model_validate(row) for row in lines((stored / "results.jsonl").read_bytes())]
    with closing(ReviewQueue(database, clock=lambda: 1_800_000_060)) as queue:
        for _ in range(2):  # and after a replay
            assert [(i.id, i.kind, i.output) for i in items(queue, community="garden")] == [
                ("help", "self_harm", "[self_harm=0.9] I need help"),
                ("threat", "threat", None),
                ("undone", "withheld", None),
                ("appealed", "appeal", None),
                ("reported", "report", "Fix the build."),
            ]
            assert [(i.id, i.output, i.labels) for i in items(queue, decided=True)] == [
                ("released", "[threat=0.9] a lyric", []),
                ("edited", "a kind remark", ["insult"]),
            ]
            queue.admit(fed)
        assert ids(queue, search="GRÜSSE") == ["threat"]
        assert summarize(queue).oldest_wait_seconds == 60
        history = rule(queue, "appealed", "release", by="bob", source="forum").history
        assert [(entry.event, entry.moderator, entry.note) for entry in history] == [
            ("withhold", "ann", None),
            ("appeal", None, "It is a quote"),
            ("release", "bob", None),
        ]


def test_a_run_that_is_killed_and_resumed_doubles_nothing_and_undoes_nothing(database, tmp_path):
    feed = tmp_path / "feed.csv"
    feed.write_text("id,text\n" + "".join(f"{n + 1},[threat=0.9] {n}\n" for n in range(150)))
    options = "--source", "http", "--model", TAGGED, "--review", database, "--batch-size", "2"
    command = "run", feed, *options, "-o", tmp_path / "results.jsonl", "--resume"
    with closing(ReviewQueue(database)) as queue:
        with subprocess.Popen([*COMMAND, *command], env=ENVIRONMENT) as run:
            eventually(lambda: ids(queue), pause=0.02)
            run.kill()
        rule(queue, "1", "release")
        unbarb(*command)
        assert ids(queue) == [str(n) for n in range(2, 151)]
        assert ids(queue, decided=True) == ["1"]


@pytest.mark.parametrize("name", ["-", "today.txt"])
def test_a_row_without_an_id_does_not_replace_another_runs_row(database, tmp_path, name):
    for line in (b"[threat=0.9] first\n", b"hello\n", b"[threat=0.9] other\n") * 2:
        (tmp_path / "today.txt").write_bytes(line)
        unbarb("run", name, "--model", TAGGED, "--review", database, input=line, cwd=tmp_path)
    with closing(ReviewQueue(database)) as queue:
        assert len(ids(queue)) == 2


def test_runs_that_start_together_share_one_queue_and_double_nothing(database, tmp_path):
    feed = tmp_path / "feed.jsonl"
    feed.write_text(
        "".join(f'{{"text": "[threat=0.9] {n}", "mail": "secret"}}\n' for n in range(60))
    )
    command = "run", feed, "--model", TAGGED, "--review", database, "--batch-size", 7
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: lines(unbarb(*command).stdout), range(3)))
    assert [len(results) for results in runs] == [60] * 3
    with closing(ReviewQueue(database)) as queue:
        assert [id.partition("~")[0] for id in ids(queue)] == [str(n) for n in range(1, 61)]
        assert b"secret" not in all_that_is_stored(queue)


def test_all_who_create_one_file_at_the_same_moment_get_the_queue(tmp_path):
    program = (
        "import sys, alembic.command, unbarb.review.database as d\n"
        "for path in sys.stdin: d.Database(path.strip()).close(); print(flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with ExitStack() as stack:
        start = partial(subprocess.Popen, [sys.executable, "-c", program], **pipes)
        processes = [stack.enter_context(start()) for _ in range(3)]
        for number in range(30):
            for process in processes:
                process.stdin.write(f"{tmp_path / str(number)}\n".encode())
            assert all(process.stdout.readline() for process in processes)


def test_an_outage_is_one_line_and_the_queue_comes_back(postgresql):
    url = postgresql.new_database().replace("@", ":secret@")
    with closing(ReviewQueue(url)) as queue:
        postgresql.stop()
        try:
            with pytest.raises(SinkError) as failure:
                queue.admit([held("1", "secret")])
        finally:
            postgresql.start()
        assert "secret" not in str(failure.value)
        queue.admit([held("1")])
        assert ids(queue) == ["1"]


def test_a_new_file_is_private_and_a_reader_delays_an_erasure_only_while_it_reads(tmp_path):
    path = tmp_path / "queue.db"
    with closing(ReviewQueue(str(path))) as queue, closing(sqlite3.connect(path)) as backup:
        queue.admit([held("1", "secret")])
        backup.execute("BEGIN").execute("SELECT * FROM review_items").fetchall()
        queue.admit([deletion("1")])
        backup.rollback()
        queue.tidy()
        assert b"secret" not in all_that_is_stored(queue)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("address", "problem"),
    [
        ("notes.txt", "not a database"),
        ("missing/queue.db", "folder that exists"),
        (".", "folder that exists"),
        ("mysql://ann:secret@127.0.0.1/forum", "postgresql://"),
    ],
)
def test_a_wrong_address_is_refused_and_harms_no_file(address, problem, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes")
    with pytest.raises((ConfigError, SinkError), match=problem) as failure:
        ReviewQueue(address if "://" in address else str(tmp_path / address))
    assert "secret" not in str(failure.value)
    assert (list(tmp_path.iterdir()), notes.read_text()) == ([notes], "my notes")


def test_without_the_option_nothing_is_stored_or_imported(tmp_path):
    timed = {"PYTHONPROFILEIMPORTTIME": "1"}
    imported = unbarb("run", FEED, "--model", TAGGED, env=timed, cwd=tmp_path).stderr
    assert b"unbarb.sinks.group" in imported
    assert b"sqlalchemy" not in imported
    assert list(tmp_path.iterdir()) == []
