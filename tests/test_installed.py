"""What a user gets from the wheel: the default install, outside the checkout."""

import os
import sqlite3
import subprocess
import sys

import pytest

from conftest import ENVIRONMENT, FEED, ROOT, lines, unbarb

pytestmark = pytest.mark.installs

LABELLED = ROOT / "examples" / "labelled.csv"
CONFORMS = """
import sqlite3
from importlib.metadata import entry_points
from unbarb import check_classifier, check_sink, check_source
check_classifier(entry_points(group="unbarb.classifiers")["wordlist"].load()())
check_source(lambda: entry_points(group="unbarb.sources")["forum"].load()("forum.db"))
database = sqlite3.connect("shown.db")
sink = entry_points(group="unbarb.sinks")["shown"].load()
check_sink(lambda: sink("shown.db"), lambda: database.execute("SELECT id, output FROM shown"))
database.close()
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    env = {**ENVIRONMENT, "PYTHONPATH": "", "PYTHONWARNINGS": "error", "HF_HUB_OFFLINE": "1"}
    env["PATH"] = f"{folder / 'venv' / 'bin'}{os.pathsep}{env['PATH']}"
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    [wheel] = folder.glob("*.whl")
    assert wheel.stat().st_size < 90_000_000
    install = [
        "install",
        "--quiet",
        "-c",
        ROOT / "constraints.txt",
        wheel,
        ROOT / "examples/plugins",
    ]
    subprocess.run([folder / "venv/bin/pip", *install], check=True)

    def run(*command):
        return subprocess.run(command, cwd=folder, env=env, capture_output=True)

    run.folder = folder
    return run


def test_the_wheel_does_the_whole_job_without_torch(run):
    assert run("python", "-c", "import torch").returncode == 1
    assert run("unbarb", "run", FEED).stdout == unbarb("run", FEED).stdout


@pytest.mark.parametrize(
    "command",
    [["evaluate", "--html", "page.html"], ["calibrate"], ["report"]],
    ids=lambda command: command[0],
)
def test_labelled_posts_need_no_extra(run, command):
    assert run("unbarb", *command, LABELLED).returncode == 0


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        (["check", "hi", "--model", "hf:any"], "hf"),
        (["run", FEED, "-o", "out.parquet"], "parquet"),
        (["classify", "--kafka", "unused"], "kafka"),
        (["serve"], "serve"),
        (["train", "logreg", LABELLED, "-o", "model"], "train"),
        (["train", "lstm", LABELLED, "-o", "model"], "hf"),
        (["run", "x:cats", "--budget", "10"], "x"),
        (["run", "reddit:tea"], "reddit"),
        (["run", "bluesky:"], "bluesky"),
    ],
)
def test_a_missing_extra_is_named_in_one_line(run, command, extra):
    [line] = run("unbarb", *command).stderr.decode().splitlines()
    assert f"its '{extra}' extra" in line


def test_the_example_plugins_are_found_conform_and_run(run):
    with sqlite3.connect(run.folder / "forum.db") as database:
        database.execute("CREATE TABLE comments (id INTEGER PRIMARY KEY, author, body)")
        comments = [("ann", "Hello"), ("bob", "Read it again, idiot."), ("ann", "Fine")]
        database.executemany("INSERT INTO comments (author, body) VALUES (?, ?)", comments)
    assert run("python", "-c", CONFORMS).stderr == b""
    results = lines(run("unbarb", "run", "forum:forum.db", "--model", "wordlist").stdout)
    assert [result["output"] for result in results] == ["Hello", "Read it again.", "Fine"]
    assert results[0]["model"] == "wordlist@1"
