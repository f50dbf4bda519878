"""A review queue as labelled data."""

import json
import sqlite3
import tomllib
from contextlib import closing

import numpy as np
import pytest

from conftest import unbarb
from unbarb import UnbarbError
from unbarb.labelled.options import LabelledOptions
from unbarb.labelled.reading import read_labelled
from unbarb.review.decisions import Ruling, decide
from unbarb.review.queue import ReviewQueue
from unbarb_shared.labels import LABELS
from unbarb_shared.records import Result

SPELLED = ["--model", "plugins_for_tests:Spelled"]
NONE_THAT_FLAG = dict.fromkeys([label for label in LABELS if label != "self_harm"], 0)
NONE = dict.fromkeys(LABELS, 0)


def held(text, labels=("toxic", "insult"), **fields):
    fields = {"action": "withheld", "flagged": True, "review": "withheld"} | fields
    return Result(source="http", id=text, text=text, labels=labels, **fields)


def shown(text, review="doubtful", labels=()):
    return held(text, labels, action="passed", flagged=False, review=review, output=text)


def fill(address, *decided):
    with closing(ReviewQueue(str(address))) as queue:
        queue.admit([result for result, *_ in decided])
        for result, decision, *labels in decided:
            if decision:
                output = "milder" if decision == "edit" else None
                said = {"decision": decision, "output": output, "labels": (labels or [None])[0]}
                decide(queue, Ruling(id=result.id, **said), "ann")
    return address


def read(*inputs, **options):
    data = read_labelled(list(map(str, inputs)), LabelledOptions(**options))
    return {
        text: {n: cell for n, cell in zip(data.labels, row, strict=True) if not np.isnan(cell)}
        for text, row in zip(data.texts, data.targets, strict=True)
    }


def test_each_decision_gives_the_labels_that_it_speaks_to(database):
    fill(
        database,
        (held("released"), "release"),
        (held("upheld"), "withhold"),
        (held("edited"), "edit"),
        (held("relabelled"), "withhold", ["threat"]),
        (held("waiting"), None),
        (shown("missed"), "withhold"),
        (shown("missed insult"), "withhold", ["insult"]),
        (shown("asks for help", "self_harm", ["self_harm"]), "release"),
        (shown("a figure of speech", "self_harm", ["self_harm"]), "release", []),
    )
    assert read(database) == {
        "released": NONE_THAT_FLAG,
        "upheld": {"toxic": 1, "insult": 1},
        "edited": {"toxic": 1, "insult": 1},
        "relabelled": NONE | {"threat": 1},
        "missed": {"toxic": 1},
        "missed insult": dict.fromkeys(LABELS[1:], 0) | {"insult": 1},
        "a figure of speech": NONE,
    }


def test_what_was_undone_or_deleted_is_not_learnt_from(tmp_path):
    file = fill(tmp_path / "queue", *((held(text), "release") for text in ("a", "b", "c")))
    with closing(ReviewQueue(str(file))) as queue:
        decide(queue, Ruling(id="a", decision="undo"), "ann")
        queue.admit([Result.deletion("http", "b")])
    assert list(read(file)) == list(read(f"sqlite:///{file}")) == ["c"]


def test_a_queue_joins_files_and_takes_filters_and_own_labels(tmp_path):
    file = fill(
        tmp_path / "review.db",
        (held("a", community="cats", scores={"spam": 0.1}), "withhold", ["spam"]),
        (held("b", community="cats"), "release"),
        (held("c", community="dogs"), "release"),
    )
    (tmp_path / "more.csv").write_text("text,spam,community\nd,1,cats\n")
    found = read(file, tmp_path / "more.csv", label=["spam"], community=["cats"])
    assert found == {"a": {"spam": 1}, "b": {"spam": 0}, "d": {"spam": 1}}


def test_a_database_with_nothing_to_learn_is_named(tmp_path):
    with pytest.raises(UnbarbError, match="holds no decided post"):
        read(fill(tmp_path / "review.db", (held("waiting"), None)))
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE posts (text)")
    before = (tmp_path / "other.db").read_bytes()
    with pytest.raises(UnbarbError, match="holds no review queue"):
        read(tmp_path / "other.db")
    assert (tmp_path / "other.db").read_bytes() == before


def test_the_commands_take_a_queue_and_calibrate_stays_where_it_has_posts(tmp_path):
    file = fill(
        tmp_path / "review.db",
        *((held(f"0.9 {n}"), "withhold") for n in range(40)),
        *((shown(f"0.45 {n}"), "withhold") for n in range(40)),
        *((shown(f"0.41 {n}"), "release") for n in range(5)),
        *((shown(f"0.3 {n}"), "withhold") for n in range(40)),  # as if readers had reported them
        *((shown(f"0.1 {n}"), "release") for n in range(40)),
    )
    policy = tomllib.loads(unbarb("calibrate", file, *SPELLED).stdout.decode())
    assert policy["thresholds"] == {"toxic": 0.43}
    [model] = json.loads(unbarb("evaluate", file, *SPELLED, "--json").stdout)["models"]
    assert model["metrics"]["toxic"]["recall"]["value"] == pytest.approx(1 / 3)
    unbarb("train", "logreg", file, "--label", "toxic", "-o", tmp_path / "model")
    unbarb("report", f"sqlite:///{file}", cwd=tmp_path)
    assert str(tmp_path) not in (tmp_path / "report.html").read_text()
