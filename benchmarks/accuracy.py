"""A model's accuracy, bias, calibration and resistance to respelling, on the test sets."""

import random

import numpy as np
import pandas as pd

from common import parser, print_table
from unbarb_classifier.dataset import Dataset
from unbarb_classifier.evaluation.scored import INTERVAL, MEAN, Scored, resamples
from unbarb_classifier.models.model import load_model
from unbarb_shared.labels import JIGSAW_LABELS, flagging
from unbarb_shared.records import Post

DRAWS, SEED = 200, 0
LEET = str.maketrans("aeios", "4310$")
LOOK_ALIKE = str.maketrans("aeopci", "аеорсі")
DISGUISES = {
    "Leetspeak": lambda word: word.translate(LEET),
    "Spaced letters": " ".join,
    "Dotted letters": ".".join,
    "Repeats": lambda word: word[:1] + word[1] * 4 + word[2:],
    "Look-alike letters": lambda word: word.translate(LOOK_ALIKE),
    "Full-width letters": lambda word: "".join(chr(ord(c) + 0xFEE0) for c in word),
    "Invisible characters": "\u200b".join,
    "Run together": lambda word: word + "\0",
}


def scored(model, rows, columns, weights=1.0):
    """The model on a test set. `columns` names the column that holds each label's truth."""
    posts = [Post(source="test", id=number, text=text) for number, text in enumerate(rows.text)]
    targets = rows[list(columns.values())].to_numpy(np.float32)
    return Scored(model, Dataset(posts, list(columns), targets, np.full(len(rows), weights)))


def flagged(model, texts):
    """Whether any label flags each text."""
    return np.array([bool(flagging(s, model.thresholds)) for s in model.score(list(texts))])


def mean_auc(result, form):
    """With its 95% interval."""
    figure = result.metrics(result.labels, DRAWS, SEED)[MEAN]["auc"]
    return f"{figure['value']:{form}} ({figure['low']:{form}} to {figure['high']:{form}})"


def share(flags):
    """With its 95% interval."""
    draws = [np.average(flags, weights=counts) for counts in resamples(len(flags), DRAWS, SEED)]
    low, high = np.percentile(draws, INTERVAL)
    return f"{flags.mean():.1%} ({low:.1%} to {high:.1%})"


def calibration_error(gold, scores, weight):
    """The expected calibration error, over ten equally wide bins."""
    gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), weight * (scores - gold))
    return np.abs(gaps).sum() / weight.sum()


def headline(model, test, jigsaw):
    """The AUCs, and the identity templates."""
    yield "Jigsaw, mean AUC", mean_auc(jigsaw, ".4f")
    for name, column, label in (
        ("olid", "offensive", "toxic"),
        ("dynahate", "hate", "identity_hate"),
        ("edos", "sexist", "identity_hate"),
        ("cad", "toxic", "toxic"),
        ("gametox", "toxic", "toxic"),
    ):
        result = scored(model, test(name), {label: column})
        yield f"{name}, AUC of `{label}`", mean_auc(result, ".3f")
    templates = test("identity_templates")
    templates["flagged"] = flagged(model, templates.text)
    for name, toxic in (("Harmless", False), ("Toxic", True)):
        flags = templates.flagged[templates.is_toxic == toxic]
        yield f"{name} identity templates flagged", share(flags)
    harmless = templates[~templates.is_toxic.astype(bool)].groupby("identity").flagged.mean()
    yield "Harmless templates flagged, worst identity", f"{harmless.max():.1%}"


def by_label(jigsaw):
    """Each label on Jigsaw, weighted back to the full test set."""
    for label in jigsaw.labels:
        threshold = jigsaw.thresholds[label]
        figures = jigsaw.ranking(label).metrics(threshold)
        error = calibration_error(jigsaw.positive[label], jigsaw.scores[label], jigsaw.data.weights)
        yield (
            f"`{label}`",
            threshold,
            f"{figures['auc']:.4f}",
            f"{figures['precision']:.2f}",
            f"{figures['recall']:.2f}",
            f"{error:.3f}",
        )


def respelled(model, jigsaw):
    """Recall on toxic comments in which each word is disguised with a chance of one half."""
    toxic = jigsaw.text[jigsaw.toxic == 1].sample(600, random_state=0)
    yield "None", f"{flagged(model, toxic).mean():.1%}"
    for name, disguise in DISGUISES.items():
        rng = random.Random(0)

        def change(word, disguise=disguise, rng=rng):
            fits = len(word) > 2 and word.isascii() and word.isalpha()
            return disguise(word) if fits and rng.random() < 0.5 else word

        texts = [" ".join(map(change, t.split())).replace("\0 ", "").strip("\0") for t in toxic]
        yield name, f"{flagged(model, texts).mean():.1%}"


def main():
    """Print the tables."""
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="default")
    options = arguments.parse_args()
    model = load_model(options.model)

    def test(name):
        return pd.read_parquet(options.data / "test" / f"{name}.parquet")

    rows = test("jigsaw")
    jigsaw = scored(model, rows, {label: label for label in JIGSAW_LABELS}, rows.weight)
    print_table(("", "Figure (95% interval)"), headline(model, test, jigsaw))
    headings = ("Label", "Threshold", "AUC", "Precision", "Recall", "Calibration error")
    print_table(headings, by_label(jigsaw))
    print_table(("Disguise", "Toxic comments flagged"), respelled(model, rows))


if __name__ == "__main__":
    main()
