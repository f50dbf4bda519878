"""Run the scikit-learn kinds from plain arrays and ONNX, which outlive any version of it."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from unbarb_classifier.models.features import FeatureOptions, Features
from unbarb_classifier.models.folder import Manifest, SavedModel
from unbarb_classifier.models.probability import sigmoid

ARRAYS = "arrays.npz"
TREES = "trees.onnx"

_CHUNK = 512


class _ClassicalManifest(Manifest):
    options: FeatureOptions


class _Classical(SavedModel):
    def __init__(self, folder: str | Path) -> None:
        manifest = _ClassicalManifest.read(folder)
        super().__init__(manifest)
        with np.load(Path(folder, ARRAYS)) as arrays:
            self._arrays = dict(arrays)
        self._features = Features(manifest.options, self._arrays["idf"])

    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """A probability for each label of each text."""
        chunks = (self._features(texts[i : i + _CHUNK]) for i in range(0, len(texts), _CHUNK))
        return self._named(chain.from_iterable(self._predict(chunk).tolist() for chunk in chunks))

    def _predict(self, features: Any) -> NDArray[np.floating]:
        raise NotImplementedError


class Linear(_Classical):
    """Naive Bayes, logistic regression and the SVM."""

    def _predict(self, features: Any) -> NDArray[np.floating]:
        arrays = self._arrays
        return sigmoid(margins(features, arrays) * arrays["scale"] + arrays["bias"])


def margins(features: Any, arrays: dict[str, Any]) -> NDArray[np.float64]:
    """In a classifier chain, `links` carries each label's verdict to the later labels."""
    found = np.asarray(features @ arrays["weights"] + arrays["intercept"], np.float64)
    for label, links in enumerate(arrays["links"]):
        found += np.outer(found[:, label] > 0, links)
    return found


class Trees(_Classical):
    """A tree, a forest or boosted trees, over the features in `columns`."""

    def __init__(self, folder: str | Path) -> None:
        super().__init__(folder)
        self._session = onnxruntime.InferenceSession(
            Path(folder, TREES), providers=["CPUExecutionProvider"]
        )

    def _predict(self, features: Any) -> NDArray[np.floating]:
        inputs = {"features": features[:, self._arrays["columns"]].toarray()}
        return np.asarray(self._session.run(None, inputs)[0]).clip(0, 1)
