"""The scikit-learn kinds: one estimator for each label, over bags of words."""

import os
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn import clone
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from unbarb_classifier.models.classical import ARRAYS, TREES, margins
from unbarb_classifier.models.cores import usable_cores
from unbarb_classifier.models.features import FeatureOptions, Features
from unbarb_classifier.models.options import TextOptions
from unbarb_classifier.progress import tracked
from unbarb_classifier.training.job import Fields, Job
from unbarb_classifier.training.platt import platt
from unbarb_classifier.training.tree_export import export_trees

_TREE_FEATURES_A_LABEL = 2000


def naive_bayes(job: Job) -> Fields:
    """Multinomial, over words and word pairs."""
    return _linear(job, MultinomialNB(alpha=0.03), characters=False, chained=False)


def logreg(job: Job) -> Fields:
    """Over words, word pairs and character n-grams."""
    estimator = LogisticRegression(C=2, solver="liblinear", dual=True)
    return _linear(job, estimator, characters=True, chained=job.settings.chains)


def svm(job: Job) -> Fields:
    """Linear, over the same features as `logreg`."""
    return _linear(job, LinearSVC(C=0.15), characters=True, chained=job.settings.chains)


def tree(job: Job) -> Fields:
    """One for each label."""
    leaf = min(20, len(job.training) // 200 + 1)
    return _trees(job, DecisionTreeClassifier(criterion="entropy", min_samples_leaf=leaf))


def forest(job: Job) -> Fields:
    """A hundred trees for each label."""
    leaf = min(3, len(job.training) // 2000 + 1)
    return _trees(job, RandomForestClassifier(criterion="entropy", min_samples_leaf=leaf))


def boosting(job: Job) -> Fields:
    """Gradient boosted trees."""
    leaf = min(10, len(job.training) // 200 + 1)
    shape = {"max_depth": 6, "max_features": 0.03, "min_samples_leaf": leaf}
    return _trees(job, GradientBoostingClassifier(n_estimators=400, learning_rate=0.06, **shape))


def _linear(job: Job, estimator: Any, characters: bool, chained: bool) -> Fields:
    options = _options(job, characters)
    features, count = Features(options), len(job.training.labels)
    matrix = features(job.training.texts)
    assert features.idf is not None
    used = np.flatnonzero(features.idf)
    fitted = _fit_each_label(job, estimator, matrix[:, used], chained)
    weights, links = np.zeros((matrix.shape[1], count), np.float32), np.zeros((count, count))
    for label, (slopes, _) in enumerate(lines := [_line(model) for model in fitted]):
        weights[used, label] = slopes[: len(used)]
        links[: len(slopes) - len(used), label] = slopes[len(used) :]
    arrays: dict[str, Any] = {
        "weights": weights,
        "links": links,
        "intercept": np.array([b for _, b in lines]),
    }
    held = job.calibration
    scale, bias = platt(margins(features(held.texts), arrays), held.targets, held.weights)
    np.savez_compressed(job.folder / ARRAYS, idf=features.idf, scale=scale, bias=bias, **arrays)
    return {"runtime": "linear", "options": options.model_dump()}


def _line(model: Any) -> tuple[Any, float]:
    if isinstance(model, MultinomialNB):
        return np.diff(model.feature_log_prob_, axis=0)[0], np.diff(model.class_log_prior_)[0]
    return model.coef_[0], model.intercept_[0]


def _trees(job: Job, estimator: Any) -> Fields:
    options = _options(job, characters=False)
    features = Features(options)
    matrix = features(job.training.texts)
    used = np.unique(matrix.indices)
    narrow = matrix[:, used]
    telling = [np.nan_to_num(chi2(narrow, column)[0]) for column in job.training.positive.T]
    columns = used[np.unique(np.argsort(telling)[:, -_TREE_FEATURES_A_LABEL:])]
    fitted = _fit_each_label(job, estimator, matrix[:, columns], chained=False)
    export_trees(fitted, job.folder / TREES)
    assert features.idf is not None
    np.savez_compressed(job.folder / ARRAYS, idf=features.idf, columns=columns)
    return {"runtime": "trees", "options": options.model_dump()}


def _options(job: Job, characters: bool) -> FeatureOptions:
    chosen = job.settings.model_dump(include=set(TextOptions.model_fields))
    if chosen["lemmas"] and os.path.isdir(chosen["lemmas"]):
        chosen["lemmas"] = os.path.abspath(chosen["lemmas"])
    return FeatureOptions(characters=characters, **chosen)


def _fit_each_label(job: Job, estimator: Any, matrix: Any, chained: bool) -> list[Any]:
    """In a chain, each label also sees the true earlier labels."""
    data = job.training
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=job.settings.seed)

    def fit(label: int) -> Any:
        earlier = sparse.csr_matrix(data.positive[:, : label * chained], dtype=np.float32)
        rows = data.known[:, label]
        inputs = sparse.hstack([matrix, earlier], format="csr")[rows]
        return clone(estimator).fit(
            inputs, data.positive[rows, label], data.relative_weights[rows, 0]
        )

    labels = range(len(data.labels))
    # liblinear keeps one random state for the whole process, so threads would undo the seed.
    threads = 1 if isinstance(estimator, LinearSVC | LogisticRegression) else usable_cores()
    fitted = Parallel(threads, prefer="threads", return_as="generator")(map(delayed(fit), labels))
    return [next(fitted) for _ in tracked(labels, "fitting labels")]
