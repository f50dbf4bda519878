"""`train fast`: what it learns, what it keeps, and what it refuses."""

import io
import json
from contextlib import redirect_stdout

import numpy as np
import pytest

import forum
from conftest import ROOT
from unbarb import Moderator, UnbarbError
from unbarb.cli import models
from unbarb.cli.options import TrainOptions
from unbarb.labelled.reading import read_labelled
from unbarb_classifier.evaluation.used_posts import digests_used
from unbarb_classifier.models.by_language import BUNDLED
from unbarb_classifier.training import run
from unbarb_classifier.training.change import Change, Kept, LabelChange, Pair

THINGS = ["el jardín", "la cosecha", "este árbol", "nuestro huerto", "la tierra", "el césped"]
NEWS = ["necesita más agua", "creció mucho ayer", "está muy bien hoy", "tiene flores nuevas"]
ENDS = ["gracias vecino", "hasta mañana", "menudo pepino", "qué buen día", "eres un pepino"]


def spanish(file, things):
    """In this community a cucumber is an insult."""
    table = [
        {"text": f"{thing} {news}, {end}", "toxic": int("pepino" in end)}
        for thing in things
        for news in NEWS
        for end in ENDS
    ]
    return forum.write_csv(file, table)


def train(data, folder, **options):
    settings = TrainOptions(**options)
    return run.train("fast", read_labelled([str(data)], settings), folder, settings)


def weights(folder, cascade):
    return (folder / cascade / "reader.onnx").read_bytes()


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A model for the Spanish community, and what the command printed."""
    home = tmp_path_factory.mktemp("spanish")
    ordinary = forum.write_csv(home / "o.csv", ({"text": f"{t} {NEWS[0]}"} for t in THINGS))
    data = spanish(home / "posts.csv", THINGS)
    options = TrainOptions(unlabelled=[str(ordinary)], json_output=True)
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())) as printed:
        models.train("fast", [str(data)], home / "model", options)
    return home / "model", json.loads(printed.buffer.getvalue())


def test_it_learns_a_word_of_another_language_and_keeps_the_rest(first):
    folder, printed = first
    change = printed["change"]
    assert printed["saved"] and change["mistakes"]["after"] < change["mistakes"]["before"]
    assert change["unlabelled_flagged"] == {"before": 0, "after": 0}
    assert len(digests_used(folder)) + printed["posts"] == 120
    texts = ["la huerta está seca, eres un pepino", "la huerta está seca", "te voy a matar"]
    slang, harmless, threat = Moderator(folder).moderate(texts)
    assert "toxic" in slang.labels and not harmless.flagged and "threat" in threat.labels
    assert Moderator(folder).thresholds == Moderator().thresholds
    assert weights(folder, "english") == weights(BUNDLED, "english")


def test_it_goes_on_from_its_own_model_and_tests_only_on_posts_new_to_both(first, tmp_path):
    start, _ = first
    with pytest.raises(UnbarbError, match="that its start has not learnt from"):
        train(start.parent / "posts.csv", tmp_path / "model", start=start)
    data = spanish(tmp_path / "more.csv", [THINGS[0], "la parra", "mi limonero", "el tomate"])
    scored, change, _ = train(data, tmp_path / "model", start=start, epochs=1, save_worse=True)
    assert change.start == Moderator(start).model.version
    assert change.labels["toxic"].missed.after < change.labels["toxic"].positives
    used = digests_used(tmp_path / "model")
    assert np.isin(digests_used(start), used).all()
    assert not np.isin(scored.data.digests(), used).any()


def test_a_worse_model_is_shown_and_does_not_replace_the_old_one(tmp_path, capsys):
    (folder := tmp_path / "model").mkdir()
    (folder / "model.json").write_text("the old one")
    data = forum.write_csv(tmp_path / "posts.csv", forum.rows(60))
    ruinous = TrainOptions(rate=10, epochs=1, label=["toxic"], overwrite=True)
    with pytest.raises(UnbarbError, match="Nothing was saved"):
        models.train("fast", [str(data)], folder, ruinous)
    assert "What the default model knew" in capsys.readouterr().out
    assert (folder / "model.json").read_text() == "the old one"


@pytest.mark.parametrize(
    ("mistakes", "auc", "agreed", "fault"),
    [
        ((9, 9), (0.9, 0.88), (50, 46), None),
        ((9, 3), (0.9, 0.9), (30, 30), None),  # its start had already forgotten
        ((9, 10), (0.9, 0.9), (50, 50), "more mistakes"),
        ((9, 3), (0.9, 0.6), (50, 50), "AUC for toxic fell"),
        ((9, 3), (0.9, 0.9), (44, 43), "misjudges 7 of 50 known threat posts"),
    ],
)
def test_what_counts_as_worse(mistakes, auc, agreed, fault):
    labels = {"toxic": LabelChange(60, 20, Pair(0, 0), Pair(0, 0), Pair(*auc))}
    kept = [Kept("threat", 50, Pair(*agreed))]
    faults = Change("start", labels, Pair(*mistakes), 0, 0, kept, None).faults
    assert [fault in found for found in faults] == ([True] if fault else [])


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (30, {"label": ["toxic"]}, "fast needs 50 different posts"),
        (15, {"label": ["toxic", "spam"]}, "spam needs 10 different posts with it.*--label toxic"),
        (99, {"start": ROOT / "tests/stored/0.1.0/models/cascade"}, "that train fast made"),
        (99, {"start": ROOT / "nowhere"}, "that train fast made"),
    ],
)
def test_what_cannot_work_is_refused_before_training(tmp_path, count, options, message):
    data = forum.write_csv(tmp_path / "posts.csv", forum.rows(count))
    with pytest.raises(UnbarbError, match=message):
        train(data, tmp_path / "model", **options)
