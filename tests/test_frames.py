"""`Moderator` with data frames, and in other processes."""

import multiprocessing
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow
import pytest

from plugins_for_tests import Keywords
from unbarb import Moderator, Policy

TEXTS = ["Fix the damn build, you idiot.", "Thanks for the review."]


@pytest.fixture(scope="module")
def keywords():
    return Moderator(Keywords(), Policy(mode="mask"))


def test_a_frame_lies_on_its_series_index(keywords):
    series = pd.Series(["damn fine", None, "hello"], index=["b", "b", "a"], dtype="string")
    frame = keywords.frame(series)
    assert frame.index.equals(series.index)
    assert frame["action"].tolist() == ["rewritten", "skipped", "passed"]
    assert frame["toxic"].fillna(-1).tolist() == [0.9, -1, 0.1]
    assert frame[frame["flagged"]]["output"].tolist() == ["**** fine"]
    assert keywords.frame([]).columns.equals(frame.columns)
    assert frame["advice"].notna().equals(frame["flagged"])


def test_every_missing_value_is_skipped_and_any_other_is_an_error(keywords):
    missing = [None, pd.NA, pd.NaT, np.nan, np.float32("nan"), np.ma.masked, Decimal("nan")]
    assert {result.action for result in keywords.moderate(missing)} == {"skipped"}
    assert {result.action for result in keywords.moderate([3, np.ones(2), [1]])} == {"error"}
    assert keywords.frame(pyarrow.array(["hi", None]))["action"].tolist() == ["passed", "skipped"]


@pytest.mark.parametrize("method", ["score", "moderate", "frame"])
@pytest.mark.parametrize("table", [pd.DataFrame, pyarrow.table, dict])
def test_a_whole_table_is_refused(keywords, method, table):
    with pytest.raises(TypeError, match="pass one column"):
        getattr(keywords, method)(table({"text": ["hi"]}))


def test_a_pickled_moderator_keeps_its_policy_and_loads_its_model_once(tmp_path):
    (tmp_path / "policy.toml").write_text('mode = "mask"')
    pickled = pickle.dumps(Moderator("plugins_for_tests:Keywords", tmp_path / "policy.toml"))
    (tmp_path / "policy.toml").unlink()
    assert pickle.loads(pickled).moderate(["damn fine"])[0].output == "**** fine"
    assert pickle.loads(pickled).model is pickle.loads(pickled).model


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_used_moderator_works_after_a_fork_and_in_a_pool(moderator):
    texts = [f"{text} {number}" for number in range(40) for text in TEXTS]
    expected = moderator.score(texts)
    forking = multiprocessing.get_context("fork")
    answers = forking.Queue()
    forking.Process(target=lambda: answers.put(moderator.score(texts)), daemon=True).start()
    assert answers.get(timeout=120) == expected
    with forking.Pool(1) as pool:
        assert pool.map_async(moderator.score, [texts]).get(120) == [expected]
