"""Learn the check on rewrites from their ratings: python -m recipes.lexicon.train_critic DATA"""

import logging
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from recipes.default_model.own_data import OWN_DATA, ratings, written_posts
from unbarb_classifier.models.model import load_model
from unbarb_neutralizer.languages.en.critic import features, of_scores
from unbarb_neutralizer.languages.en.lexicon import FOLDER

_SETS = (
    "cad davidson edos jigsaw measuring_hate_speech olid paradetox plain_reddit plain_tweets sbic "
    "toxic_spans toxichat"
)
_FEWEST_REWRITES = 3
_LEAST_WEIGHT = 0.02

logger = logging.getLogger(__name__)


def rated(train: Path) -> pd.DataFrame:
    """Each rated post, the edits that were made to it, and its rating."""
    sets = [pd.read_parquet(train / f"{name}.parquet").text for name in _SETS.split()]
    texts = pd.concat([*sets, written_posts(OWN_DATA, sys.maxsize).text])
    return ratings(texts, OWN_DATA, sys.maxsize)


def what_is_seen(rows: pd.DataFrame) -> list[dict[str, float]]:
    """The features of each rewrite, with the default model's scores."""
    model = load_model("default")
    before = model.score(list(rows.original))
    after = model.score([text.replace("*", "") for text in rows.text])
    return [
        features(text, edits) | of_scores(*scores, model.thresholds)
        for text, edits, *scores in zip(rows.original, rows.edits, before, after, strict=True)
    ]


def train(rewrites: list[dict[str, float]], codes: np.ndarray) -> str:
    """A line for each feature, with its three weights."""
    counts = Counter(name for rewrite in rewrites for name in rewrite)
    usual = {
        name for name, count in counts.items() if count >= _FEWEST_REWRITES and " " not in name
    }
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform([{n: v for n, v in r.items() if n in usual} for r in rewrites])
    names = vectorizer.feature_names_
    unscored = rows.multiply([not name.startswith(("was:", "is:")) for name in names]).tocsr()
    weights = []
    for code, x in (("b", unscored), ("a", unscored), ("a", rows)):
        known = (codes != "a") | (code == "a")  # an abusive rewrite was not rated for its grammar
        model = LogisticRegression(C=0.4, fit_intercept=False, max_iter=1000)
        y = codes[known] == code
        held_out = cross_val_predict(model, x[known], y, method="predict_proba")[:, 1]
        logger.info("%s: cross-validated AUC %.3f", code, roc_auc_score(y, held_out))
        weights.append(model.fit(x[known], y).coef_[0])
    table = zip(names, *weights, strict=True)
    return "".join(
        " ".join([name, *(f"{weight:.2f}" for weight in three)]) + "\n"
        for name, *three in table
        if max(map(abs, three)) >= _LEAST_WEIGHT
    )


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    rows = rated(Path(sys.argv[1]) / "train")
    table = train(what_is_seen(rows), np.array(list(rows.rating)))
    (FOLDER / "critic.txt").write_text(table, encoding="utf-8")
