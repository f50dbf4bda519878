"""A large encoder as a teacher, for a machine with a GPU. The bundled weights had none.

It learns from the same rounds, and its scores are then averaged into every row's targets.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.torch import load_model, save_model

from recipes.default_model.mixture import draw_round, row_weights
from recipes.default_model.own_data import LABELS
from recipes.default_model.plans import PLANS
from unbarb_classifier.models.probability import sigmoid
from unbarb_classifier.training.cascade.encoding import WINDOW
from unbarb_classifier.training.encoder import Encoder
from unbarb_classifier.training.fit import Examples, fit, predict

_RATE = 2e-5
_BATCH_TOKENS = 4096


def train_teacher(name: str, encoder: str, corpus: pd.DataFrame, work: Path) -> None:
    """Train and score, unless `work` holds the scores. Each step leaves a checkpoint."""
    if _scores_file(work, name).exists():
        return
    plan, teacher = PLANS[name], Encoder(encoder, LABELS, WINDOW)
    for number in range(len(plan.rounds)):
        if (checkpoint := work / f"{name}-teacher-{number}.safetensors").exists():
            load_model(teacher, checkpoint)
            continue
        rows = draw_round(corpus, plan, number)
        targets = rows[LABELS].to_numpy(np.float32)
        examples = Examples(teacher.encode(list(rows.text)), targets, row_weights(rows))
        fit(teacher, [examples], rate=_RATE / (number + 1), batch_tokens=_BATCH_TOKENS)
        save_model(teacher, str(checkpoint))
    texts = plan.rows_of(corpus).text.unique().tolist()
    scores = sigmoid(predict(teacher, teacher.encode(texts), _BATCH_TOKENS))
    pd.DataFrame(scores, texts, LABELS).to_parquet(_scores_file(work, name))


def with_teacher(corpus: pd.DataFrame, name: str, work: Path) -> pd.DataFrame:
    """The corpus, with the teacher's scores if `work` holds them."""
    if not _scores_file(work, name).exists():
        return corpus
    scores = pd.read_parquet(_scores_file(work, name)).reindex(corpus.text).set_axis(corpus.index)
    blended = ((corpus[LABELS] + scores) / 2).fillna(scores).fillna(corpus[LABELS])
    return corpus.assign(**blended)


def _scores_file(work: Path, name: str) -> Path:
    return work / f"{name}-teacher.parquet"
