"""Learn how the mild parts of a cruel post read: python -m recipes.lexicon.train_build_up"""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from unbarb_neutralizer.languages.en.critic import wording
from unbarb_neutralizer.languages.en.lexicon import FOLDER

_WRITTEN = Path(__file__).parent.parent / "data" / "written" / "en"
_PAUSE = re.compile(r"[.,!?;:]+\s|\\n")
_FEWEST_WORDS = 4
_FEWEST_CLAUSES = 4

logger = logging.getLogger(__name__)


def clauses() -> Iterator[tuple[str, bool, str]]:
    """Each clause of the insults and of the harmless posts, whether of an insult, and its post."""
    for path in sorted(_WRITTEN.glob("*.tsv")):
        for line in path.read_text("utf-8").splitlines():
            codes, post = line.split("\t", 1)
            for clause in _PAUSE.split(post) if codes in ("i", "-") else ():
                if len(clause.split()) >= _FEWEST_WORDS:
                    yield clause, codes == "i", post


def train() -> str:
    """A line for each word or pair of words, with its weight."""
    texts, is_cruel, posts = zip(*clauses(), strict=True)
    rows, labels = [wording(text) | {"always": 1.0} for text in texts], np.array(is_cruel)
    counts = Counter(name for row in rows for name in row)
    usual = {name for name, n in counts.items() if n >= _FEWEST_CLAUSES and " " not in name}
    vectorizer = DictVectorizer()
    x = vectorizer.fit_transform([{n: v for n, v in row.items() if n in usual} for row in rows])
    model = LogisticRegression(C=0.5, class_weight="balanced", fit_intercept=False, max_iter=1000)
    held_out = cross_val_predict(
        model, x, labels, groups=posts, cv=GroupKFold(), method="predict_proba"
    )[:, 1]
    for bound in (0.3, 0.4, 0.5, 0.6):
        shares = [100 * np.mean(held_out[labels == kind] >= bound) for kind in (True, False)]
        logger.info("from %.1f: %.0f%% of cruel clauses, %.0f%% of harmless ones", bound, *shares)
    table = zip(vectorizer.feature_names_, model.fit(x, labels).coef_[0], strict=True)
    return "".join(f"{name} {weight:.2f}\n" for name, weight in table if abs(weight) >= 0.03)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    (FOLDER / "build_up.txt").write_text(train(), encoding="utf-8")
