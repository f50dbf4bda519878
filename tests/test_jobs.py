"""A run never harms its user's files, and resumes only what it began."""

import json
import subprocess

import pyarrow.parquet
import pytest

from conftest import COMMAND, ENVIRONMENT, lines, unbarb
from stack import KEYWORDS
from unbarb import __version__

MODEL = ("--model", KEYWORDS)


def posts(*numbers):
    return "".join(json.dumps({"id": n, "text": f"post {n}"}) + "\n" for n in numbers)


def ids(output):
    return [int(post["id"]) for post in lines(output)]


def stop_at(id):
    return "--batch-size", 1, "--sink", f"plugins_for_tests:Refuses:{id}"


@pytest.mark.parametrize("changed", [posts(0, 1, 2, 3), posts(7, 8, 9), posts(1), ""])
def test_a_changed_input_is_not_resumed(tmp_path, changed):
    (tmp_path / "a.jsonl").write_text(posts(1, 2, 3))
    command = ("extract", "a.jsonl", "--state", "state")
    unbarb(*command, cwd=tmp_path)
    (tmp_path / "a.jsonl").write_text(changed)
    refused = unbarb(*command, "--resume", cwd=tmp_path, status=1)
    assert refused.stdout == b"" and b"has changed" in refused.stderr


def test_every_file_that_has_only_grown_goes_on(tmp_path):
    command = ("extract", "a.jsonl", "b.jsonl", "--resume", "--state", "state")
    for a, b, new in [((1,), (5,), [1, 5]), ((1, 2), (5, 6), [2, 6]), ((1, 2, 3), (5, 6), [3])]:
        (tmp_path / "a.jsonl").write_text(posts(*a))
        (tmp_path / "b.jsonl").write_text(posts(*b))
        assert ids(unbarb(*command, cwd=tmp_path).stdout) == new


def test_a_folder_that_holds_its_output_resumes_with_the_same_model_and_policy(tmp_path):
    (tmp_path / "a.jsonl").write_text(posts(1, 2, 3))
    command = ("run", tmp_path, "-o", tmp_path / "out.jsonl", "--resume")
    unbarb(*command, *MODEL, *stop_at(2), status=1)
    assert b"policy changed" in unbarb(*command, *MODEL, "--mode", "mask", status=1).stderr
    other = ("--model", "plugins_for_tests:Crashes")
    assert b"model changed" in unbarb(*command, *other, status=1).stderr
    unbarb(*command, *MODEL)
    assert ids((tmp_path / "out.jsonl").read_bytes()) == [1, 2, 3]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl", "out.jsonl"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("keep.jsonl --state keep.jsonl -o out.jsonl", "also an input"),
        ("a.jsonl --state keep.jsonl -o out.jsonl", "not a state file"),
        ("a.jsonl --state out.jsonl -o out.jsonl", "different files"),
        (". -o keep.jsonl", "also an input"),
    ],
)
def test_no_option_writes_over_the_users_posts(tmp_path, arguments, message):
    for name in ("keep.jsonl", "a.jsonl"):
        (tmp_path / name).write_text(posts(1))
    done = unbarb("run", *arguments.split(), *MODEL, cwd=tmp_path, status=1)
    assert message in done.stderr.decode()
    assert (tmp_path / "keep.jsonl").read_text() == posts(1)


def test_a_second_run_on_one_output_is_refused(tmp_path):
    command = ["run", "-", "-o", tmp_path / "out.csv", *MODEL]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [*COMMAND, *command, "--sink", "stdout"], env=ENVIRONMENT, **pipes
    ) as one:
        one.stdin.write(b"first\n")
        one.stdin.flush()
        assert one.stdout.readline()
        assert b"another run is writing" in unbarb(*command, input=b"second\n", status=1).stderr
    assert "first" in (tmp_path / "out.csv").read_text()


def test_a_look_at_a_live_source_takes_no_posts_from_a_stopped_run(tmp_path):
    sink = "--sink", "file:out.jsonl"
    for last, options in [(1, sink), (2, ["--pretty"]), (3, sink)]:
        command = "run", "plugins_for_tests:Live", "--source-option", f"last={last}", *options
        unbarb(*command, *MODEL, cwd=tmp_path, env={"XDG_STATE_HOME": str(tmp_path)})
    assert ids((tmp_path / "out.jsonl").read_bytes()) == [1, 2, 3]


def test_an_empty_pipe_leaves_earlier_results_alone(tmp_path):
    output = ("-o", tmp_path / "good.csv", *MODEL)
    unbarb("run", "-", *output, input=b"hello\n")
    good = (tmp_path / "good.csv").read_bytes()
    for command in (["neutralize"], ["run", "-"]):
        assert b"left as it was" in unbarb(*command, *output, status=1).stderr
        assert (tmp_path / "good.csv").read_bytes() == good


def test_parquet_output_and_its_report_say_what_made_them(tmp_path):
    (tmp_path / "policy.toml").write_text("[thresholds]\ntoxic = 0.37")
    options = ("--policy", "policy.toml", "--seed", 41, *MODEL)
    unbarb("run", "-", "-o", "out.parquet", *options, input=b"hello\n", cwd=tmp_path)
    made = json.loads(pyarrow.parquet.read_schema(tmp_path / "out.parquet").metadata[b"unbarb"])
    assert (made["version"], made["thresholds"]["toxic"], made["seed"]) == (__version__, 0.37, 41)
    unbarb("report", "out.parquet", cwd=tmp_path)
    page = (tmp_path / "out.html").read_text()
    assert all(part in page for part in (__version__, made["model"], "toxic 0.37", "Seed 41"))


def test_a_report_weights_posts(tmp_path):
    (tmp_path / "a.csv").write_text("text,toxic,weight\nfine,0,9\nrude,1,1\n")
    unbarb("report", "a.csv", cwd=tmp_path)
    page = (tmp_path / "a.html").read_text()
    assert "10.0%" in page and "50.0%" not in page
