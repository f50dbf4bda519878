import csv
import json
import os
import pty
import signal
import subprocess

import pyarrow.parquet
import pytest

from conftest import COMMAND, ENVIRONMENT, FEED, lines, unbarb

KEYWORDS = ("--model", "plugins_for_tests:Keywords")
VERDICT = ("text", "scores", "flagged", "action", "reason", "output", "edits", "spans", "model")
VERDICT += ("labels", "language", "review")


def start(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=ENVIRONMENT, **streams)


def test_every_interface_gives_the_same_results(moderator, tmp_path):
    feed = tmp_path / "feed.jsonl"
    feed.write_bytes(FEED.read_bytes() + b'broken\n{"id": "1", "op": "delete"}\n')
    whole = unbarb("run", feed).stdout
    scored = unbarb("classify", "--batch-size", 3, input=unbarb("extract", feed).stdout).stdout
    assert unbarb("neutralize", input=scored).stdout == whole

    *results, broken, deletion = lines(whole)
    assert (broken["action"], deletion["action"], deletion["op"]) == ("error", "skipped", "delete")
    from_python = moderator.moderate([result["text"] for result in results])
    for result, same in zip(results, from_python, strict=True):
        assert {k: result[k] for k in VERDICT} == same.model_dump(mode="json", include=set(VERDICT))
    [checked] = lines(unbarb("check", results[1]["text"], "--json").stdout)
    assert all(checked[key] == results[1][key] for key in VERDICT)


def test_the_example_feed_shows_each_verdict():
    done = unbarb("run", FEED)
    assert [result["action"] for result in lines(done.stdout)] == [
        *["passed", "rewritten", "rewritten", "rewritten", "rewritten", "passed", "rewritten"],
        *["withheld", "withheld", "passed", "passed", "passed", "unsupported", "skipped"],
    ]
    assert b"14 posts in" in done.stderr
    assert b"5 passed, 5 rewritten, 2 withheld" in done.stderr


def test_any_producers_posts_can_be_classified_but_cannot_bring_their_own_verdict():
    raw = b'{"id": 7, "text": "idiot", "lang": "en", "scores": {"toxic": 0}}\nnonsense\n'
    post, broken = lines(unbarb("classify", *KEYWORDS, input=raw).stdout)
    assert (post["id"], post["scores"]["toxic"], post["scores"]["insult"]) == ("7", 0.9, None)
    assert post["meta"] == {"lang": "en", "scores": {"toxic": 0}}
    assert broken["error"].startswith("line 2: not valid JSON")


def test_unscored_posts_and_newer_formats_are_never_passed():
    raw = b'{"id": "1", "text": "hi"}\n{"schema_version": 2, "id": "2", "text": "hi"}\n'
    unscored, newer = lines(unbarb("neutralize", *KEYWORDS, input=raw).stdout)
    assert (unscored["action"], newer["action"]) == ("error", "error")
    assert "upgrade unbarb" in newer["reason"]


def test_a_terminal_gets_colour_and_no_control_codes_from_posts(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "damn \x1b[2J\x07[bold]fine"}))
    ours, theirs = pty.openpty()
    env = {**ENVIRONMENT, "TERM": "xterm", "NO_COLOR": ""}
    subprocess.run([*COMMAND, "run", tmp_path / "a.jsonl", *KEYWORDS], stdout=theirs, env=env)
    shown = os.read(ours, 10_000).decode()
    assert "\x1b[33mrewritten" in shown
    assert "[bold]fine" in shown
    assert "\x1b[2J" not in shown
    assert "\x07" not in shown


def test_csv_output_keeps_the_users_columns_and_runs_no_formula(tmp_path):
    rows = [
        {"id": "12345678901234567890", "text": "=1+1", "toxic": "mine", "n": "-3"},
        {"id": "2", "text": "@you hi", "late": {"a": 1}, "=x": "\t+1"},
    ]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    unbarb("run", tmp_path / "a.json", "-o", tmp_path / "out.csv", *KEYWORDS)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["id"], first["text"], first["output"]) == (rows[0]["id"], "'=1+1", "'=1+1")
    assert (first["toxic"], first["meta.toxic"], first["n"]) == ("0.1", "mine", "-3")
    assert (second["text"], second["late"], second["'=x"]) == ("'@you hi", '{"a": 1}', "'\t+1")


def test_parquet_output_keeps_types(tmp_path):
    raw = b'{"text": "hi", "likes": 3, "mixed": 1}\n{"text": "idiot", "mixed": "two"}\n'
    unbarb("run", "-", "-o", tmp_path / "out.parquet", *KEYWORDS, input=raw)
    columns = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (columns["likes"], columns["mixed"]) == ([3, None], ["1", "two"])
    assert (columns["toxic"], columns["flagged"]) == ([0.1, 0.9], [False, True])


def test_whole_numbers_beside_fractions_stay_numbers_unless_they_would_be_rounded(tmp_path):
    raw = b'{"text": "hi", "stars": 2, "ref": 9007199254740993, "big": 9007199254740993}\n'
    raw += b'{"text": "ho", "stars": 2.5, "ref": 0.5, "big": 1}\n'
    unbarb("run", "-", "-o", tmp_path / "out.parquet", *KEYWORDS, input=raw)
    columns = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (columns["stars"], columns["big"]) == ([2.0, 2.5], [9007199254740993, 1])
    assert columns["ref"] == ["9007199254740993", "0.5"]


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_an_empty_input_replaces_older_results(tmp_path, ending):
    out = tmp_path / f"out.{ending}"
    out.write_text("stale")
    unbarb("run", "-", "-o", out, *KEYWORDS)
    assert b"stale" not in out.read_bytes()


def test_an_input_is_never_overwritten(tmp_path):
    feed, link = tmp_path / "a.jsonl", tmp_path / "link.jsonl"
    feed.write_bytes(FEED.read_bytes())
    link.symlink_to(feed)
    assert b"also an input" in unbarb("run", feed, "-o", link, status=1).stderr
    with feed.open("rb") as redirected:
        assert start("run", "-", "-o", feed, stdin=redirected).wait(60) == 1
    with feed.open("ab") as appended:
        assert start("run", feed, stdout=appended).wait(60) == 1
    assert feed.read_bytes() == FEED.read_bytes()


def test_a_run_that_cannot_start_leaves_older_results_alone(tmp_path):
    (tmp_path / "a.csv").write_text("who,answer\n1,2\n")
    (tmp_path / "out.jsonl").write_text("older")
    unbarb("run", tmp_path / "a.csv", "-o", tmp_path / "out.jsonl", *KEYWORDS, status=1)
    assert (tmp_path / "out.jsonl").read_text() == "older"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.csv"], "missing.csv: no such file"),
        (["run", FEED, "-o", "out.xlsx"], "end it in .jsonl, .csv or .parquet"),
        (["run", FEED, "-o", "nowhere/out.csv"], "a folder that exists"),
        (["run", FEED, "--policy", "missing.toml"], "missing.toml: No such file"),
        (["run", FEED, "--batch-size", "0"], "batch_size"),
        (["run", FEED, "--encoding", "klingon"], "no encoding is named"),
        (["check", "hi", "--model", "best"], "no classifier is named 'best'"),
        (["check", "hi", "--model", "nowhere:Model"], "cannot load classifier"),
        (["check", "hi", "--model-option", "colour=red"], "colour"),
        (["check", "hi", "--mode", "shout"], "mode"),
    ],
)
def test_a_mistake_gets_one_clear_line(tmp_path, arguments, message):
    [line] = unbarb(*arguments, cwd=tmp_path, status=1).stderr.decode().splitlines()
    assert message in line


def test_a_broken_model_stops_the_run_and_no_post_reaches_the_log():
    done = unbarb("run", FEED, "--model", "plugins_for_tests:Crashes", status=1)
    assert done.stdout == b""
    assert done.stderr == b"unbarb: model Crashes@1 failed with RuntimeError\n"


def test_the_command_line_beats_the_environment_which_beats_the_file(tmp_path):
    config = tmp_path / "unbarb.toml"
    config.write_text(
        'model = "plugins_for_tests:Keywords"\nsource = "file"\nmode = "mask"\n'
        '[model_options]\nwords = "damn"\n'
    )

    def first(*arguments, **env):
        env["UNBARB_CONFIG"] = str(config)
        return lines(unbarb("run", "-", *arguments, input=b"damn fine\n", env=env).stdout)[0]

    assert (first()["source"], first()["output"]) == ("file", "**** fine")
    assert first(UNBARB_SOURCE="env")["source"] == "env"
    assert first("--source", "flag", UNBARB_SOURCE="env")["source"] == "flag"
    assert first(UNBARB_MODEL_OPTIONS__WORDS="other")["action"] == "passed"


def test_a_bad_option_stops_only_the_commands_that_take_it(tmp_path):
    (tmp_path / "unbarb.toml").write_text("partitions = 0")
    env = {"UNBARB_PORT": "http", "UNBARB_CONFIG": str(tmp_path / "unbarb.toml")}
    unbarb("check", "hi", *KEYWORDS, env=env)
    assert b"option partitions" in unbarb("lag", env=env, status=1).stderr
    assert b"option port" in unbarb("serve", env={"UNBARB_PORT": "http"}, status=1).stderr
    (tmp_path / "unbarb.toml").write_text("partitoins = 3")
    assert b"partitoins: unknown name" in unbarb("check", "hi", env=env, status=1).stderr


def test_a_mapping_is_merged_key_by_key_and_a_list_variable_is_split_at_commas():
    env = {"UNBARB_SOURCE_OPTIONS__PREFIX": "hi", "UNBARB_KEYWORD": "2,4"}
    done = unbarb("extract", "plugins_for_tests:Counting", "--source-option", "last=5", env=env)
    assert [post["text"] for post in lines(done.stdout)] == ["hi 2", "hi 4"]


def test_help_imports_no_models_runtime():
    imports = unbarb("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert b"typer" in imports
    assert b"numpy" not in imports


def test_a_source_plugin_takes_an_argument_and_options():
    done = unbarb("run", "plugins_for_tests:Counting:2", "--source-option", "prefix=hi", *KEYWORDS)
    assert [result["output"] for result in lines(done.stdout)] == ["hi 1", "hi 2"]


def test_a_closed_pipe_ends_quietly():
    process = start("run", "plugins_for_tests:Counting:100000000", *KEYWORDS)
    assert json.loads(process.stdout.readline())["id"] == "1"
    process.stdout.close()
    assert process.wait(60) == 0
    assert process.stderr.read() == b""


@pytest.mark.parametrize("view", [["--json"], []])
def test_a_closed_pipe_is_no_failure_of_a_command_without_a_worker(view):
    process = start("check", "hello", *view, *KEYWORDS)
    process.stdout.close()
    assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_a_sinks_own_closed_connection_is_a_failure():
    sink = "--sink", "plugins_for_tests:Disconnected"
    assert b"was closed" in unbarb("run", "-", *sink, *KEYWORDS, input=b"hi\n", status=1).stderr


def test_a_number_in_the_file_of_options_can_be_a_keyword(tmp_path):
    (tmp_path / "options.toml").write_text("keyword = 5\n")
    command = "extract", "-", "--config", tmp_path / "options.toml"
    kept = lines(unbarb(*command, input=b"room 5\nroom 6\n").stdout)
    assert [post["text"] for post in kept] == ["room 5"]


def test_a_port_for_metrics_must_be_one():
    assert b"option metrics" in unbarb("classify", "--metrics", 99999, status=1).stderr


def test_ctrl_c_leaves_whole_lines_and_a_true_count():
    process = start("run", "plugins_for_tests:Counting:100000000", *KEYWORDS)
    first = process.stdout.readline()
    process.send_signal(signal.SIGINT)
    ids = [result["id"] for result in lines(first + process.stdout.read())]
    assert process.wait(60) == 130
    assert ids == [str(n) for n in range(1, len(ids) + 1)]
    assert process.stderr.read().startswith(f"Stopped after {len(ids):,} posts".encode())


def test_a_post_on_an_open_pipe_is_answered_and_ctrl_c_does_not_wait_for_more():
    process = start("run", "-", *KEYWORDS, stdin=subprocess.PIPE)
    process.stdin.write(b'{"text": "hello"}\n')
    process.stdin.flush()
    assert json.loads(process.stdout.readline())["output"] == "hello"
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
