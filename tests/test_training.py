import gzip
import json
import shutil

import numpy as np
import onnxruntime
import pytest
import spacy
import torch
import transformers
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

import forum
from conftest import FEED, lines, unbarb
from unbarb import Moderator, UnbarbError, check_classifier
from unbarb.cli.options import TrainOptions
from unbarb.labelled.reading import read_labelled
from unbarb_classifier.models.by_language import BUNDLED, CASCADES
from unbarb_classifier.models.cascade_manifest import Band, CascadeManifest
from unbarb_classifier.models.features import FeatureOptions, Features
from unbarb_classifier.models.networks import Network
from unbarb_classifier.training import run, vectors
from unbarb_classifier.training.cascade.export import import_gate, import_reader
from unbarb_classifier.training.fit import Batches
from unbarb_classifier.training.parts import divide
from unbarb_classifier.training.tree_export import export_trees

LABELS = ["spam", "toxic"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The forum's posts, vectors for its words, and a real BERT that is only tiny."""
    home = tmp_path_factory.mktemp("forum")
    forum.write_csv(home / "posts.csv", forum.rows())
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *forum.words()]
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4}
    bert = transformers.BertModel(
        transformers.BertConfig(vocab_size=len(words), num_hidden_layers=2, **shape)
    )
    bert.save_pretrained(home / "bert")
    transformers.BertTokenizer(vocab={w: i for i, w in enumerate(words)}).save_pretrained(
        home / "bert"
    )
    one_hot = zip(forum.words(), np.eye(len(forum.words())), strict=True)
    (home / "glove.txt").write_text("".join(f"{w} {' '.join(map(str, v))}\n" for w, v in one_hot))
    return home


def train(kind, data, folder, **options):
    settings = TrainOptions(**{"label": LABELS, **options})
    run.check_request(kind, [str(data)], folder, settings)
    run.train(kind, read_labelled([str(data)], settings), folder, settings)
    return Moderator(folder)


def verdicts(moderator, texts=forum.EXAMPLES):
    return [
        [label for label in LABELS if scores[label] >= moderator.thresholds[label]]
        for scores in moderator.score(texts)
    ]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("naive-bayes", {"features": "counts"}),
        ("logreg", {"stem": True, "drop_stop_words": True, "expand_contractions": True}),
        ("svm", {"keep_case": True}),
        ("svm", {"chains": True}),
        ("tree", {}),
        ("forest", {}),
        ("boosting", {}),
        ("lstm", {"vectors": "glove.txt"}),
        ("gru", {"encoder": "bert"}),
        ("transformer", {"encoder": "bert", "rate": 3e-3}),
        ("fast", {}),
    ],
)
def test_each_kind_learns_the_forum_and_saves_no_pickle(home, tmp_path, monkeypatch, kind, options):
    monkeypatch.chdir(home)
    train(kind, "posts.csv", tmp_path / "first", **options)
    monkeypatch.chdir(tmp_path)
    moderator = Moderator((tmp_path / "first").rename("moved"))
    assert verdicts(moderator) == [[], ["spam"], ["toxic"]]
    unseen = list(forum.rows(100, seed=1))
    truth = [[label for label in LABELS if row[label]] for row in unseen]
    found = verdicts(moderator, [row["text"] for row in unseen])
    assert np.mean([a == b for a, b in zip(found, truth, strict=True)]) >= 0.9
    check_classifier(moderator.model.plugin)
    for file in (tmp_path / "moved").rglob("*.*"):
        assert file.suffix in (".json", ".npz", ".onnx", ".safetensors", ".txt")
        if file.suffix == ".npz":
            assert all(array.dtype != object for array in np.load(file).values())
    if kind == "fast":  # it keeps what the default model knew
        threat, harmless = moderator.moderate(["I am going to kill you.", "I am a gay Muslim."])
        assert "threat" in threat.labels
        assert harmless.action == "passed"
        calm, spam = moderator.score(forum.EXAMPLES[:2])
        assert calm["spam"] < 0.05 < 0.8 < spam["spam"]
    else:
        assert moderator.score(["hello"])[0]["threat"] is None
    if kind == "transformer":
        attention = moderator.explain(forum.EXAMPLES[2])["attention"]
        assert np.shape(attention["head_importance"]) == (2, 4)
        assert np.sum(attention["maps"][0]["weights"], axis=1) == pytest.approx(1, abs=0.01)


def test_the_command_trains_a_model_that_every_stage_loads(home, tmp_path):
    folder = tmp_path / "models" / "a: b"
    done = unbarb("train", "logreg", home / "posts.csv", "-o", folder, "--label", "spam,toxic")
    assert b"ROC AUC" in done.stdout
    posts = unbarb("extract", FEED).stdout
    scored = unbarb("classify", "--model", folder, input=posts).stdout
    results = lines(unbarb("neutralize", "--model", folder, input=scored).stdout)
    assert results == lines(unbarb("run", FEED, "--model", folder).stdout)
    assert results[0]["model"].startswith("logreg@")
    assert b"flatter it" in unbarb("evaluate", home / "posts.csv", "--model", folder).stderr


@pytest.mark.parametrize("kind", ["svm", "forest", "lstm"])
def test_a_seed_gives_the_same_model(home, tmp_path, kind):
    versions = [
        train(
            kind,
            home / "posts.csv",
            tmp_path / name,
            seed=seed,
            epochs=1,
            vectors=home / "glove.txt",
        ).model.version
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize("combine", ["mean", "vote"])
def test_an_ensemble_joins_its_members_and_stands_alone(home, tmp_path, combine):
    data = home / "posts.csv"
    members = [train(kind, data, tmp_path / kind) for kind in ("logreg", "naive-bayes")]
    names = [str(tmp_path / "logreg"), str(tmp_path / "naive-bayes"), "default"]
    train("ensemble", data, tmp_path / "all", member=names, combine=combine)
    (tmp_path / "logreg").rename(tmp_path / "gone")
    ensemble = Moderator(tmp_path / "all")
    assert verdicts(ensemble) == [[], ["spam"], ["toxic"]]
    [spam] = ensemble.score(forum.EXAMPLES[1:2])
    each = [member.score(forum.EXAMPLES[1:2])[0]["spam"] for member in members]
    assert spam["spam"] == pytest.approx(np.mean(each) if combine == "mean" else 1, abs=1e-4)
    assert ensemble.moderate(["I am going to kill you."])[0].reason == "threat"
    if combine == "mean":
        assert ensemble.thresholds["threat"] == Moderator().thresholds["threat"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"members": ["os:getcwd"]}, "members.0"),
        ({"members": ["../elsewhere"]}, "members.0"),
        ({"runtime": "os:getcwd"}, "runtime"),
        ({"format": 3}, "a newer unbarb wrote it"),
    ],
)
def test_a_folder_cannot_name_code_or_come_from_the_future(tmp_path, change, message):
    manifest = {"runtime": "ensemble", "name": "e", "version": "1", "combine": "mean"}
    manifest |= {"labels": ["toxic"], "thresholds": {}, "members": ["default"]}
    (tmp_path / "model.json").write_text(json.dumps(manifest | change))
    with pytest.raises(UnbarbError, match=message):
        Moderator(tmp_path)


def test_nothing_in_the_folder_is_lost(home, tmp_path):
    data, folder = home / "posts.csv", tmp_path / "model"
    before = train("naive-bayes", data, folder).model.version
    with pytest.raises(UnbarbError, match="--overwrite"):
        train("tree", data, folder)
    with pytest.raises(UnbarbError, match="cannot load the encoder"):
        train("transformer", data, folder, overwrite=True, encoder=str(home))
    with pytest.raises(UnbarbError, match="is in use"):
        train("tree", data, tmp_path, overwrite=True)
    with pytest.raises(UnbarbError, match="holds your data"):
        train("tree", shutil.copy(data, folder), folder, overwrite=True)
    assert Moderator(folder).model.version == before
    assert train("tree", data, folder, overwrite=True).model.version.startswith("tree@")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_label_with_too_few_examples_is_named(tmp_path):
    data = forum.write_csv(tmp_path / "d.csv", ({**row, "spam": 0} for row in forum.rows(50)))
    with pytest.raises(UnbarbError, match="spam needs 3 different posts with it, and has 0"):
        train("logreg", data, tmp_path / "model")


def test_a_model_trained_on_another_language_judges_it(tmp_path):
    table = [
        {"text": f"{'Ты идиот' if n % 2 else 'Хорошая погода'} сегодня {n}", "toxic": n % 2}
        for n in range(60)
    ]
    data = forum.write_csv(tmp_path / "d.csv", table)
    moderator = train("logreg", data, tmp_path / "model", label=[])
    assert [r.action for r in moderator.moderate(["Хорошая погода", "идиот"])] == [
        "passed",
        "withheld",
    ]


@pytest.mark.parametrize(("count", "has_thresholds"), [(200, False), (2000, True)])
def test_each_step_has_its_own_posts_and_copies_stay_together(tmp_path, count, has_thresholds):
    table = [
        {**row, "text": f"{row['text']} {n}", "spam": int(n < 4)}
        for n, row in enumerate(forum.rows(count))
    ]
    settings = TrainOptions(label=LABELS)
    data = read_labelled([str(forum.write_csv(tmp_path / "d.csv", table * 2))], settings)
    parts = divide(data, settings, data.digests()[10:50], calibrates=True)
    assert sum(map(len, parts)) == 2 * count
    assert sum(len(set(part.texts)) for part in parts) == count
    assert set(data.texts[10:50]) <= set(parts.training.texts)
    assert parts.calibration and bool(parts.thresholds) == has_thresholds
    assert parts.training.positive[:, 0].any() and parts.figures.positive[:, 0].any()


@pytest.mark.parametrize(
    ("options", "same"),
    [
        ({}, ("You IDIOT", "you 1d10t")),
        ({"stem": True}, ("hated hedges", "hates hedge")),
        ({"drop_stop_words": True}, ("not the hedge", "not a hedge")),
        ({"expand_contractions": True}, ("you're sure it can’t", "you are sure it can not")),
    ],
)
def test_an_option_makes_two_texts_alike(options, same):
    def alike(**options):
        first, second = Features(FeatureOptions(**options))(same)
        return not (first != second).nnz

    assert alike(**options)
    assert not alike(keep_case=True)


def test_lemmas_come_from_a_spacy_pipeline(tmp_path):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("attribute_ruler").add([[{"LOWER": "geese"}]], {"LEMMA": "goose"})
    pipeline.to_disk(tmp_path)
    first, second = Features(FeatureOptions(lemmas=str(tmp_path)))(["silly geese", "silly goose"])
    assert not (first != second).nnz
    with pytest.raises(UnbarbError, match="spaCy has no pipeline 'xx_none'"):
        Features(FeatureOptions(lemmas="xx_none"))


@pytest.mark.parametrize("kind", [RandomForestClassifier, GradientBoostingClassifier])
def test_exported_trees_score_as_scikit_learn_does(tmp_path, kind):
    rng = np.random.default_rng(0)
    x = rng.random((300, 5), np.float32).round(2)
    models = [kind(n_estimators=10).fit(x, x[:, i] + rng.random(300) > 1.3) for i in range(2)]
    export_trees(models, tmp_path / "trees.onnx")
    x = rng.random((300, 5), np.float32).round(3)
    [scores] = onnxruntime.InferenceSession(tmp_path / "trees.onnx").run(None, {"features": x})
    assert pytest.approx(np.array([m.predict_proba(x)[:, 1] for m in models]), abs=1e-5) == scores.T


BINARY = b"2 2\n" + b"".join(
    w + b" " + np.float32(v).tobytes() + b"\n" for w, v in [(b"Cat", [1, 2]), (b"dog", [3, 4])]
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", b"cat 1 2\n. . . 9 9\ndog 3 4\n"),
        ("windows.txt", b"\xef\xbb\xbfcat 1 2\r\n\r\ndog 3 4\r\n"),
        ("word2vec.vec", b"2 2\ncat 1.0 2.0 \ndog 3.0 4.0 \n"),
        ("word2vec.bin", BINARY),
        ("word2vec.bin.gz", gzip.compress(BINARY, mtime=0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_vectors_are_read_from_their_usual_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    tokenizer, table = vectors.from_file(tmp_path / name, ["cat dog emu emu"])
    assert table[tokenizer.encode("cat dog emu").ids].tolist() == [[1, 2], [3, 4], [0, 0]]


@pytest.mark.parametrize("content", [b"", b"id,text\n1,hello there\n", b"cat 1 2\ndog 3\n"])
def test_another_file_is_not_taken_for_vectors(tmp_path, content):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(UnbarbError, match="not GloVe or word2vec"):
        vectors.from_file(tmp_path / "v.txt", ["cat dog"])


def test_batches_hold_each_row_once_and_whole():
    rng = np.random.default_rng(0)
    tokens = [[row + 1] * rng.integers(1, 90) for row in range(200)]
    batches, seen = Batches(tokens, torch.device("cpu")), {}
    for rows, width in batches.plan(300, rng):
        padded, mask = batches.take(rows, width)
        seen |= {row: p[m].tolist() for row, p, m in zip(rows.tolist(), padded, mask, strict=True)}
    assert seen == dict(enumerate(tokens))


@pytest.mark.parametrize("name", CASCADES)
def test_the_bundled_networks_come_back_into_torch(name):
    folder, window = BUNDLED / name, [101, 2017, 10041, 102]
    tokens = torch.tensor([[*window, 0, 0]])
    parts = [folder / file for file in CascadeManifest.read(folder).reader_files]
    never_stops = [Band(low=[-99], high=[99])] * (len(parts) - 1)
    read = import_reader(parts)(tokens, tokens > 0)[:, -1]
    assert read.detach().numpy() == pytest.approx(Network(parts, 8, never_stops)([window]), abs=0.5)
    foreseen = import_gate(folder / "gate.onnx")(tokens, tokens > 0)
    exported = Network([folder / "gate.onnx"], 8)([window])
    assert foreseen.detach().numpy() == pytest.approx(exported, abs=0.3)
