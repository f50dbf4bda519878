"""Files that version 0.1.0 wrote still open. Never write them again with newer code."""

import csv
import json
import shutil

import pytest

import forum
from conftest import ROOT, lines, unbarb
from plugins_for_tests import Keywords
from stack import KEYWORDS
from unbarb import Moderator, Result
from unbarb.labelled.options import LabelledOptions
from unbarb.labelled.reading import read_labelled

STORED = ROOT / "tests" / "stored" / "0.1.0"
MODEL_SCORES = json.loads((STORED / "model_scores.json").read_text())


@pytest.mark.parametrize(
    ("command", "name"), [(["run", "-"], "posts.jsonl"), (["neutralize"], "scored.jsonl")]
)
def test_posts_and_scored_posts_give_the_results_that_they_gave(command, name):
    now = unbarb(*command, "--model", KEYWORDS, input=(STORED / name).read_bytes()).stdout
    for old, new in zip(lines((STORED / "results.jsonl").read_bytes()), lines(now), strict=True):
        assert (old.pop("scores") or {}).items() <= (new["scores"] or {}).items()
        assert old.items() <= new.items()


def test_results_lose_no_field():
    for old in lines((STORED / "results.jsonl").read_bytes()):
        assert old.items() <= Result.model_validate(old).model_dump(mode="json").items()


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_results_without_labels_are_reported_by_the_thresholds(tmp_path, ending):
    page = tmp_path / "page.html"
    done = unbarb("report", STORED / f"results.{ending}", "--model", KEYWORDS, "-o", page)
    assert b"left out" not in done.stderr
    assert all(part in page.read_text() for part in ("66.7%", "Counted from toxic 0.5, threat 0.5"))


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_a_stopped_run_resumes(tmp_path, ending):
    for file in STORED.glob("stopped.*"):
        shutil.copy(file, tmp_path)
    out = tmp_path / f"stopped.{ending}"
    source = ["plugins_for_tests:Breaks", "--source-option", "prefix=new post", "--source", "forum"]
    job = [*source, "--keyword", "post", "--seed", 3, "--model", KEYWORDS, "-o", out]
    unbarb("run", *job, "--resume", status=1)  # this source always ends by failing
    text = out.read_text(encoding="utf-8-sig")
    rows = csv.DictReader(text.splitlines()) if ending == "csv" else lines(text)
    assert [row["output"] for row in rows] == ["post 1", "post 2", "new post 3"]


def test_a_calibrated_policy_applies():
    moderator = Moderator(Keywords(), STORED / "policy.toml")
    assert moderator.moderate(["Damn, fucking brilliant"])[0].output == "Damn, absolutely brilliant"


def test_saved_suggestions_are_labelled_posts():
    data = read_labelled([str(STORED / "suggestions.jsonl")], LabelledOptions())
    assert (data.labels, data.targets.tolist()) == (["toxic"], [[1], [0]])


@pytest.mark.parametrize("name", MODEL_SCORES)
def test_a_model_folder_gives_the_scores_that_it_gave(name):
    """The ensemble holds a linear model and a tree. The cascade is tiny, with untrained weights."""
    scores = Moderator(STORED / "models" / name).score(forum.EXAMPLES)
    for old, new in zip(MODEL_SCORES[name], scores, strict=True):
        assert {label: new[label] for label in old} == pytest.approx(old, abs=2e-3)
