"""A model's accuracy, bias, calibration and resistance to respelling, on the test sets."""

import random

import numpy as np
import pandas as pd
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from common import parser, print_table
from unbarb_classifier.models.model import load_model
from unbarb_shared.labels import JIGSAW_LABELS, SELF_HARM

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


class Scorer:
    """A model's scores as a table, with a column that says whether any label flags."""

    def __init__(self, name, **options):
        self.model = load_model(name, options)

    def __call__(self, texts):
        scores = pd.DataFrame(self.model.score(list(texts)))
        thresholds = pd.Series(self.model.thresholds)
        thresholds = thresholds.drop(SELF_HARM, errors="ignore")
        return scores.assign(flagged=(scores[thresholds.index] >= thresholds).any(axis=1))


def with_interval(measure, rows, form="{:.3f}"):
    """A figure and its 95% bootstrap interval."""
    rng = np.random.default_rng(0)
    draws = [measure(rng.integers(rows, size=rows)) for _ in range(200)]
    figures = (measure(np.arange(rows)), *np.percentile(draws, [2.5, 97.5]))
    return "{} ({} to {})".format(*map(form.format, figures))


def calibration_error(gold, scores, weight):
    """The expected calibration error, over ten equally wide bins."""
    gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), weight * (scores - gold))
    return np.abs(gaps).sum() / weight.sum()


def headline(score, test, jigsaw, scores):
    """The AUCs, and the identity templates."""
    gold, given = jigsaw[list(JIGSAW_LABELS)].to_numpy(), scores[list(JIGSAW_LABELS)].to_numpy()
    weight = jigsaw.weight.to_numpy()
    yield (
        "Jigsaw, mean AUC",
        with_interval(
            lambda i: roc_auc_score(gold[i], given[i], sample_weight=weight[i]), len(gold), "{:.4f}"
        ),
    )
    for name, column, label in (
        ("olid", "offensive", "toxic"),
        ("dynahate", "hate", "identity_hate"),
        ("edos", "sexist", "identity_hate"),
        ("cad", "toxic", "toxic"),
        ("gametox", "toxic", "toxic"),
    ):
        rows = test(name)
        y, p = rows[column].to_numpy() >= 0.5, score(rows.text)[label].to_numpy()
        auc = with_interval(lambda i, y=y, p=p: roc_auc_score(y[i], p[i]), len(y))
        yield f"{name}, AUC of `{label}`", auc
    templates = test("identity_templates")
    templates["flagged"] = score(templates.text).flagged
    for name, toxic in (("Harmless", False), ("Toxic", True)):
        flagged = templates.flagged[templates.is_toxic == toxic].to_numpy()
        share = with_interval(lambda i, f=flagged: f[i].mean(), len(flagged), "{:.1%}")
        yield f"{name} identity templates flagged", share
    harmless = templates[~templates.is_toxic.astype(bool)].groupby("identity").flagged.mean()
    yield "Harmless templates flagged, worst identity", f"{harmless.max():.1%}"


def by_label(score, jigsaw, scores):
    """Each label on Jigsaw, weighted back to the full test set."""
    weighted = {"sample_weight": jigsaw.weight}
    for label in JIGSAW_LABELS:
        threshold = score.model.thresholds[label]
        gold, over = jigsaw[label], scores[label] >= threshold
        yield (
            f"`{label}`",
            threshold,
            f"{roc_auc_score(gold, scores[label], **weighted):.4f}",
            f"{precision_score(gold, over, **weighted):.2f}",
            f"{recall_score(gold, over, **weighted):.2f}",
            f"{calibration_error(gold, scores[label], jigsaw.weight):.3f}",
        )


def respelled(score, jigsaw):
    """Recall on toxic comments in which each word is disguised with a chance of one half."""
    toxic = jigsaw.text[jigsaw.toxic == 1].sample(600, random_state=0)
    yield "None", f"{score(toxic).flagged.mean():.1%}"
    for name, disguise in DISGUISES.items():
        rng = random.Random(0)

        def change(word, disguise=disguise, rng=rng):
            fits = len(word) > 2 and word.isascii() and word.isalpha()
            return disguise(word) if fits and rng.random() < 0.5 else word

        texts = [" ".join(map(change, t.split())).replace("\0 ", "").strip("\0") for t in toxic]
        yield name, f"{score(texts).flagged.mean():.1%}"


def main():
    """Print the tables."""
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="default")
    options = arguments.parse_args()
    score = Scorer(options.model)

    def test(name):
        return pd.read_parquet(options.data / "test" / f"{name}.parquet")

    jigsaw = test("jigsaw")
    scores = score(jigsaw.text)
    print_table(("", "Figure (95% interval)"), headline(score, test, jigsaw, scores))
    headings = ("Label", "Threshold", "AUC", "Precision", "Recall", "Calibration error")
    print_table(headings, by_label(score, jigsaw, scores))
    print_table(("Disguise", "Toxic comments flagged"), respelled(score, jigsaw))


if __name__ == "__main__":
    main()
