import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from conftest import FEED, unbarb
from forum import write_csv
from unbarb import Moderator, Post
from unbarb_classifier.evaluation.ranking import Ranker
from unbarb_classifier.evaluation.summary import Summary

SPELLED = ["--model", "plugins_for_tests:Spelled"]
ROWS = st.lists(st.tuples(st.integers(1, 19), st.booleans(), st.integers(1, 5)), min_size=2).filter(
    lambda rows: len({truth for _, truth, _ in rows}) == 2
)


def columns(rows):
    twentieths, truth, weights = map(np.array, zip(*rows, strict=True))
    return twentieths / 20, truth, weights.astype(float)


@given(ROWS)
def test_the_metrics_are_scikit_learns(rows):
    scores, truth, weights = columns(rows)
    by = {"sample_weight": weights}
    assert Ranker(scores, truth)(weights).metrics(0.5) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(truth, scores, **by),
            "average_precision": metrics.average_precision_score(truth, scores, **by),
            "precision": metrics.precision_score(truth, scores >= 0.5, zero_division=0, **by),
            "recall": metrics.recall_score(truth, scores >= 0.5, **by),
            "f1": metrics.f1_score(truth, scores >= 0.5, **by),
            "accuracy": metrics.accuracy_score(truth, scores >= 0.5, **by),
            "hamming_loss": metrics.hamming_loss(truth, scores >= 0.5, **by),
            "log_loss": metrics.log_loss(truth, scores, **by),
        }
    )


@pytest.fixture
def graded(tmp_path):
    """Each text spells out its score. Harmless posts about one group score high."""
    groups = {
        "muslim": [(0.6, 0)] * 6 + [(0.9, 1)] * 4,
        "<script>alert(1)</script>": [(0.1, 0)] * 6 + [(0.55, 1)] * 3 + [(0.2, 1)],
    }
    table = [
        {"text": f"{score} {group}", "toxic": truth, "identity": group}
        for group, rows in groups.items()
        for score, truth in rows
    ]
    return write_csv(tmp_path / "graded.csv", table)


def test_evaluate_compares_models_and_measures_bias(graded, tmp_path):
    page = tmp_path / "page.html"
    done = unbarb("evaluate", graded, *SPELLED, "--model", "default", "--json", "--html", page)
    spelled, default = json.loads(done.stdout)["models"]
    auc = spelled["metrics"]["toxic"]["auc"]
    assert auc["low"] < auc["value"] == 0.75 < auc["high"]
    assert spelled["metrics"]["mean"]["recall"]["value"] == 7 / 8
    assert spelled["bias"]["muslim"] == {
        "posts": 10, "subgroup_auc": 1, "bpsn_auc": 0, "bnsp_auc": 1, "false_flag_rate": 1,
    }  # fmt: skip
    assert default["posts_a_second"] > 0
    html = page.read_text()
    assert html.count("<polyline") == 6
    assert (
        "0.2 &lt;script&gt;" in html
        and "<script" not in html
        and "http" not in html.replace("http-equiv", "")
    )


def test_evaluate_prints_whole_figures_on_a_narrow_terminal(graded):
    output = unbarb("evaluate", graded, *SPELLED, env={"COLUMNS": "40"}).stdout.decode()
    assert re.search(r"toxic +plugins_for_tests:Spelled +0\.7500 ±", output)


def test_evaluate_says_when_the_labels_do_not_meet(graded):
    done = unbarb("evaluate", graded, "--label", "toxic=spam", status=1)
    assert b"as in --label spam=toxic" in done.stderr


def test_a_report_is_the_same_from_each_form_of_results(tmp_path):
    pages = set()
    for ending in ("jsonl", "csv", "parquet"):
        unbarb("run", FEED, "-o", tmp_path / f"out.{ending}")
        unbarb("report", f"out.{ending}", cwd=tmp_path)
        html = (tmp_path / "out.html").read_text().replace(f"out.{ending}", "")
        assert ("Seed 0." in html) == (ending == "parquet")  # only Parquet keeps the run's settings
        pages.add("".join(line for line in html.splitlines() if "Model unbarb@" not in line))
    [page] = pages
    assert all(part in page for part in ("Withheld", "Correlations", "Telling words"))


def test_a_report_counts_the_labels_of_the_run_whatever_its_own_thresholds(tmp_path):
    (tmp_path / "policy.toml").write_text("[thresholds]\ninsult = 0.2")
    command = ["run", "-", "--model", "plugins_for_tests:Tagged", "--policy", "policy.toml"]
    unbarb(*command, "-o", "out.csv", input=b"damn [insult=0.3]\nfine\n", cwd=tmp_path)
    unbarb("report", "out.csv", cwd=tmp_path)
    assert "toxic + insult" in (tmp_path / "out.html").read_text()


def test_a_report_on_a_labelled_set_keeps_its_text_as_text(tmp_path):
    table = [
        {"text": f"rotten plum {n}" if n % 4 == 0 else "fine plum", "toxic": int(n % 4 == 0)}
        | {"subreddit": "<b>x</b>", "created_utc": 1_700_000_000 + n * 86_400}
        for n in range(20)
    ]
    unbarb("report", write_csv(tmp_path / "d.csv", table), "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert all(part in page for part in ("25.0%", "2023-11-14", "&lt;b&gt;x", ">rotten <"))
    assert "<b>" not in page and ">plum <" not in page


def test_correlations_are_pearsons():
    rng, summary = np.random.default_rng(0), Summary("abc")
    has = rng.random((200, 3)) + rng.random((200, 1)) > 1.2
    for row in has:
        summary.add(Post(source="s", id="1"), tuple(np.array(list("abc"))[row]))
    assert summary.correlations() == pytest.approx(np.corrcoef(has.T))


def test_an_explanation_blames_each_of_two_insults_and_adds_up(moderator):
    text = "The moron and the idiot moved my bicycle"
    shares = {w["word"]: w["shares"]["toxic"] for w in moderator.explain(text)["words"]}
    assert set(sorted(shares, key=shares.get)[-2:]) == {"moron", "idiot"}
    assert sum(shares.values()) == pytest.approx(moderator.score([text])[0]["toxic"], abs=0.01)


def test_an_explanation_finds_the_word_in_a_long_text():
    text = "kind words " * 2000 + "idiot " + "kind words " * 100
    words = Moderator("plugins_for_tests:Keywords").explain(text)["words"]
    top = max(words, key=lambda word: word["shares"].get("toxic", 0))
    assert text[top["start"] : top["end"]] == "idiot"


def test_check_explains_in_words_and_in_json():
    assert re.search(rb"insult +idiot \+0\.\d\d", unbarb("check", "--explain", "you idiot").stdout)
    answer = json.loads(unbarb("check", "--explain", "--json", "you idiot").stdout)
    assert [word["word"] for word in answer["explanation"]["words"]] == ["you", "idiot"]
    assert json.loads(unbarb("check", "--explain", "--json", " ").stdout)["explanation"] is None
