import json

import numpy as np
import pytest

from unbarb import UnbarbError
from unbarb.labelled.columns import Cells, find_identities
from unbarb.labelled.options import LabelledOptions
from unbarb.labelled.reading import read_labelled


@pytest.fixture
def read(tmp_path):
    def read(*contents, ending="csv", **options):
        paths = [tmp_path / f"{number}.{ending}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content, encoding="utf-8")
        return read_labelled(list(map(str, paths)), LabelledOptions(**options))

    return read


def table(data):
    cells = np.where(data.known, data.targets.astype(float).round(2), None).tolist()
    return {
        text: dict(zip(data.labels, row, strict=True))
        for text, row in zip(data.texts, cells, strict=True)
    }


@pytest.mark.parametrize(
    "content",
    [
        "id,comment_text,toxic,identity_hate\n1,a,1,0\n2,b,0,1\n",
        "Export of May\n\nText;Is Toxic;Identity Attack\na;YES;no\n;;\nb;FALSE;True\n",
        "TOXICITY\ttext\tIDENTITY_ATTACK\n1.0\ta\t0,0\n 0 \tb\t1\n",
        "text,toxic,offensive,hate\na,1,0,0\nb,0,0,1\n",
    ],
)
def test_the_six_labels_are_found_in_any_spelling(read, content):
    expected = {"a": {"toxic": 1, "identity_hate": 0}, "b": {"toxic": 0, "identity_hate": 1}}
    assert table(read(content)) == expected


def test_kaggles_test_labels_join_their_texts_and_unscored_rows_go(read):
    labels = "id,toxic,threat\n0a,-1,-1\n0b,1,-1\n0c,0,0\n"
    data = read(labels, "id,comment_text\n0c,c\n0b,b\n0a,a\n")
    assert table(data) == {"c": {"toxic": 0, "threat": 0}, "b": {"toxic": 1, "threat": None}}
    with pytest.raises(UnbarbError, match="give the posts' file too"):
        read(labels)
    with pytest.raises(UnbarbError, match="Nor do its ids match"):
        read(labels, "id,comment_text\n9,z\n")


def test_several_files_of_labels_add_up(read):
    data = read("id,text\n1,a\n2,b\n", "id,toxic\n1,1\n2,0\n", "id,threat\n1,0\n2,1\n")
    assert table(data) == {"a": {"toxic": 1, "threat": 0}, "b": {"toxic": 0, "threat": 1}}


def test_own_labels_are_the_yes_or_no_columns_unless_named(read):
    content = "text,Off Topic,likes,class\na,1,7,hate\nb,0,1,fine\nc,,0,rude\n"
    assert table(read(content)) == {"a": {"off_topic": 1}, "b": {"off_topic": 0}}
    data = read(content, label=["class:hate+rude=toxic", "class:hate", "off topic=spam"])
    assert table(data)["c"] == {"toxic": 1, "identity_hate": 0, "spam": None}


def test_kept_suggestions_are_training_data(read):
    rows = [{"format": 1, "text": "a", "toxic": 0.9}, {"format": 1, "text": "b", "insult": 0}]
    data = read("\n".join(map(json.dumps, rows)), ending="jsonl")
    assert table(data) == {"a": {"toxic": 0.9, "insult": None}, "b": {"toxic": None, "insult": 0}}


def test_saved_perspective_answers_give_the_verdicts_at_the_users_cutoffs(read):
    def answer(text, **scores):
        found = {name: {"summaryScore": {"value": score}} for name, score in scores.items()}
        return json.dumps({"comment": {"text": text}, "response": {"attributeScores": found}})

    content = answer("a", TOXICITY=0.75, THREAT=0.75) + "\n" + answer("b", TOXICITY=0.6)
    data = read(content, ending="jsonl", perspective=["THREAT=0.9", "0.7"])
    assert table(data) == {"a": {"toxic": 1, "threat": 0}, "b": {"toxic": 0, "threat": None}}
    with pytest.raises(UnbarbError, match=r"--perspective 0\.7"):
        read(content, ending="jsonl")


def test_weights_and_identities(read):
    content = "text,toxic,weight,muslim,identity\na,1,2.5,0.8,gay\nb,0,,0,\nc,0,0,0,\n"
    data = read(content)
    assert data.weights.tolist() == [2.5, 1]
    assert read(content, weight_column="none").weights.tolist() == [1, 1, 1]
    assert find_identities(Cells(data.posts), ["muslim", "identity"]) == [{"muslim", "gay"}, set()]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,toxic\na,1\nb,maybe\n", {}, "post 2: toxic is 'maybe'"),
        ("text,toxic\na,1\nb,87\n", {}, "toxic is '87'"),
        ("text,likes\na,12\n", {}, "no column of labels found"),
        ("text,toxic\na,1\n", {"label": ["spam"]}, "no column is named 'spam'"),
        ("text,class\na,x\n", {"label": ["class:y"]}, "it holds 'x'"),
        ("text,offensive,abusive\na,1,0\n", {}, "two columns could be toxic"),
        ("text,toxic\na,-1\n", {}, "no post has a value for toxic"),
        ("text,toxic,flagged,schema_version\na,0.9,True,1\n", {}, "unbarb's own scores"),
        ("text,toxic\n", {}, "no posts"),
        ("text,toxic\na,1\n", {"perspective": ["70"]}, "a score from 0 to 1"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, options, message):
    with pytest.raises(UnbarbError, match=message):
        read(content, **options)
