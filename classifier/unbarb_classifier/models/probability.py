"""From logits to probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    """In a form that cannot overflow."""
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))
