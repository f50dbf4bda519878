from contextlib import closing
from runpy import run_path

import pytest

from conftest import ROOT, lines, unbarb
from plugins_for_tests import Table
from stack import KEYWORDS
from unbarb import Result, check_sink
from unbarb.sinks.files import open_file
from unbarb_shared.records import numbered

RUN = ("run", "plugins_for_tests:Counting", "--model", KEYWORDS)


def test_a_file_conforms(tmp_path):
    path = tmp_path / "out.jsonl"

    def shown():
        return {result["id"]: result["output"] for result in lines(path.read_bytes())}.items()

    check_sink(lambda: open_file(path), shown)


@pytest.mark.parametrize("length", [1000, 200_000])
def test_a_file_goes_on_with_whole_lines_once_a_full_disk_has_room(tmp_path, length):
    resource = pytest.importorskip("resource")
    path, usual = tmp_path / "out.jsonl", resource.getrlimit(resource.RLIMIT_FSIZE)
    first, second = (Result(source="a", id=id, action="passed", output="x" * length) for id in "12")
    with closing(open_file(path)) as sink:
        sink.deliver([first])
        resource.setrlimit(resource.RLIMIT_FSIZE, (sink.size + 100, usual[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                sink.deliver([second])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        sink.deliver([second])
    assert [result["id"] for result in lines(path.read_bytes())] == ["1", "2"]


def test_the_example_sink_conforms_and_ignores_a_late_write(tmp_path):
    kind = run_path(ROOT / "examples/plugins/forum_plugins/sink.py")["ShownComments"]
    sink = kind(path := tmp_path / "shown.db")

    def shown():
        return sink.database.execute("SELECT id, output FROM shown").fetchall()

    check_sink(lambda: kind(path), shown)
    before = shown()
    post = Result(source="app", id="late", action="passed", output="regretted")
    sink.deliver(numbered([post, Result.deletion("app", "late")], 1)[::-1])
    assert shown() == before


class KeepsDeleted(Table):
    def deliver(self, results):
        super().deliver([result for result in results if result.op == "post"])


class KeepsWithheld(Table):
    def deliver(self, results):
        super().deliver([result for result in results if result.action != "withheld"])


class Buffers(Table):
    def deliver(self, results):
        pass


@pytest.mark.parametrize(
    ("sink", "problem"),
    [(KeepsDeleted, "a deletion"), (KeepsWithheld, "an edit"), (Buffers, "before it returns")],
)
def test_the_conformance_check_tells_a_sound_sink_from_an_unsound_one(tmp_path, sink, problem):
    check_sink(lambda: Table(tmp_path / "sound.db"), Table(tmp_path / "sound.db").shown)
    with pytest.raises(AssertionError, match=problem):
        check_sink(lambda: sink(tmp_path / "unsound.db"), Table(tmp_path / "unsound.db").shown)


def test_a_run_fills_several_sinks_and_a_plugin_gets_the_text_only_when_asked(tmp_path):
    plugin = ("--sink", "plugins_for_tests:Table:a.db", "--sink-option", "suffix=!")
    done = unbarb(*RUN, *plugin, "-o", "a.jsonl", "--sink", "stdout", cwd=tmp_path)
    assert done.stdout == (tmp_path / "a.jsonl").read_bytes()
    assert lines(done.stdout)[0]["text"] == "post 1"
    table = Table(tmp_path / "a.db")
    assert (table.shown()[0], table.shown("text")[0]) == (("1", "post 1!"), ("1", None))
    assert unbarb(*RUN, *plugin, "--sink-text", cwd=tmp_path).stdout == b""
    assert table.shown("text")[0] == ("1", "post 1")


def test_after_one_sink_fails_a_resumed_run_doubles_no_row_in_the_others(tmp_path):
    command = (*RUN, "--batch-size", 1, "-o", "a.jsonl", "--sink", "file:b.jsonl")
    failed = unbarb(*command, "--sink", "plugins_for_tests:Refuses:2", cwd=tmp_path, status=1)
    assert b"sink 'plugins_for_tests' failed" in failed.stderr and b"s3cret" not in failed.stderr
    assert len(lines((tmp_path / "b.jsonl").read_bytes())) == 2
    unbarb(*command, "--resume", cwd=tmp_path)
    for name in ("a.jsonl", "b.jsonl"):
        assert [result["id"] for result in lines((tmp_path / name).read_bytes())] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sink", "pigeon"], "no sink is named 'pigeon'"),
        (["--sink", "plugins_for_tests:Keywords"], "needs deliver(results)"),
        (["--sink", "stdout", "--sink-option", "colour=red"], "no sink takes the option 'colour'"),
        (["--sink", "file:a.jsonl", "-o", "./a.jsonl"], "two sinks write to one file"),
    ],
)
def test_a_mistake_gets_one_clear_line(tmp_path, arguments, message):
    [line] = unbarb(*RUN, *arguments, cwd=tmp_path, status=1).stderr.decode().splitlines()
    assert message in line
