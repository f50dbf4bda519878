import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import unbarb
from forum import write_csv
from unbarb import UnbarbError
from unbarb.cli.calibrate import calibrate
from unbarb.cli.options import CalibrateOptions
from unbarb_classifier.evaluation.ranking import Ranker
from unbarb_classifier.evaluation.thresholds import Goal, Unreachable, choose_threshold

SPELLED = "plugins_for_tests:Spelled"
ROWS = st.lists(st.tuples(st.integers(1, 19), st.booleans(), st.integers(1, 5)), min_size=2).filter(
    lambda rows: len({truth for _, truth, _ in rows}) == 2
)
GRADED = [(0.6, 0)] * 6 + [(0.9, 1)] * 4 + [(0.1, 0)] * 30 + [(0.55, 1)] * 3 + [(0.2, 1)]


def ranked(rows):
    twentieths, truth, weights = map(np.array, zip(*rows, strict=True))
    return Ranker(twentieths / 20, truth)(weights.astype(float))


def posts(folder, rows):
    """Each text spells out its score."""
    table = [{"text": f"{score} {n}", "toxic": int(truth)} for n, (score, truth) in enumerate(rows)]
    return write_csv(folder / "posts.csv", table)


def calibrated(folder, rows, **goal):
    """The threshold, and its comment."""
    policy = folder / "policy.toml"
    policy.unlink(missing_ok=True)
    calibrate([str(posts(folder, rows))], policy, CalibrateOptions(model=SPELLED, **goal))
    return tomllib.loads(text := policy.read_text())["thresholds"]["toxic"], text.split("#")[1]


@given(ROWS, st.sampled_from(["precision", "recall"]), st.sampled_from([0.5, 0.8, 1.0]))
def test_with_many_posts_a_threshold_meets_its_goal_and_no_other_does_better(rows, name, wanted):
    ranking, goal = ranked(rows), Goal(name, wanted)
    meeting = [t for t in ranking.scores if ranking.metrics(t)[name] >= wanted]
    if not meeting:
        with pytest.raises(Unreachable):
            choose_threshold(ranking, goal, 0.01, 1e9)
        return
    chosen = choose_threshold(ranking, goal, 0.01, 1e9)
    assert ranking.metrics(chosen)[name] >= wanted
    if name == "precision":
        assert ranking.metrics(chosen)["recall"] == ranking.metrics(min(meeting))["recall"]
    else:
        harmless = [ranking.negatives[ranking.scores >= t].sum() for t in (chosen, max(meeting))]
        assert harmless[0] == harmless[1]


@given(ROWS, st.sampled_from([0.02, 0.33, 0.5, 0.97]), st.integers(1, 500))
def test_a_threshold_moves_only_for_a_gain_and_within_the_posts_reach(rows, current, count):
    ranking = ranked(rows)
    chosen = choose_threshold(ranking, Goal(), current, count)
    move = np.log(chosen / (1 - chosen)) - np.log(current / (1 - current))
    assert abs(move) <= count**0.5 / 2 + 1e-9
    assert chosen == current or ranking.metrics(chosen)["f1"] > ranking.metrics(current)["f1"]


@pytest.mark.parametrize(
    ("goal", "threshold"), [({"precision": 0.9}, 0.75), ({"recall": 1}, 0.15), ({}, 0.15)]
)
def test_enough_posts_move_a_threshold_to_its_goal(tmp_path, goal, threshold):
    assert calibrated(tmp_path, GRADED * 30, **goal)[0] == threshold


def test_fewer_posts_of_the_same_kind_leave_it(tmp_path):
    threshold, note = calibrated(tmp_path, GRADED * 2)
    assert threshold == 0.5 and "no change" in note


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("count", [100, 5000])
def test_a_weak_ranking_never_gets_a_threshold_that_flags_everything(tmp_path, seed, count):
    rng = np.random.default_rng(seed)
    truth = rng.random(count) < 0.5
    scores = (1 / (1 + np.exp(rng.normal(3 - truth, 2)))).round(4)
    threshold, _ = calibrated(tmp_path, zip(scores, truth, strict=True))
    assert (scores[~truth] >= threshold).mean() <= 0.25
    with pytest.raises(UnbarbError, match=r"over 50% of the posts without|needs more posts"):
        calibrated(tmp_path, zip(scores, truth, strict=True), recall=0.99)


def test_the_figures_are_not_those_of_the_posts_that_chose(tmp_path, caplog):
    rows = [(0.6, 0)] * 19 + [(0.8, 0), (0.7, 1)] + [(0.9, 1)] * 40
    threshold, note = calibrated(tmp_path, rows, precision=1)
    assert threshold == 0.85  # flawless on these posts, but only for having seen the one at 0.8
    assert note.startswith(" precision 0.98") and "may fall short" in caplog.text


@pytest.mark.parametrize(
    ("rows", "goal", "message"),
    [
        (GRADED, {}, "needs 10 different posts with it and 10 without, and has 8 and 36"),
        ([(0.9, 0), (0.8, 1)] * 10, {"precision": 0.9}, "its best precision is 0.50"),
        ([(0.001, 0), (0.005, 1)] * 10, {"recall": 0.9}, "so large a move needs more posts"),
    ],
)
def test_what_the_posts_cannot_support_is_refused(tmp_path, rows, goal, message):
    with pytest.raises(UnbarbError, match=message):
        calibrated(tmp_path, rows, **goal)
    assert not (tmp_path / "policy.toml").exists()


def test_the_command_prints_a_policy(tmp_path):
    done = unbarb("calibrate", posts(tmp_path, GRADED * 30), "--model", SPELLED)
    assert tomllib.loads(done.stdout.decode()) == {"version": 1, "thresholds": {"toxic": 0.15}}


@pytest.mark.parametrize("rest", ["[thresholds]\nthreat = 0.2\n", "thresholds = {threat = 0.2}\n"])
def test_it_matches_perspective_and_keeps_the_rest_of_a_policy(tmp_path, rest):
    table = [{"text": f"{n / 20} {i}", "TOXICITY": n / 10} for n in range(1, 10) for i in range(10)]
    policy = tmp_path / "policy.toml"
    policy.write_text(f'allow = ["damn"]  # ours\n{rest}')
    data = write_csv(tmp_path / "d.csv", table)
    command = ["calibrate", data, "--model", SPELLED, "--perspective", 0.7]
    assert b"add --policy" in unbarb(*command, "-o", policy, status=1).stderr
    unbarb(*command, "-o", policy, "--policy", policy)
    assert '["damn"]  # ours' in policy.read_text()
    assert tomllib.loads(policy.read_text())["thresholds"] == {"threat": 0.2, "toxic": 0.325}
