"""Fine-tune a reader round by round, with a checkpoint after each."""

import logging
import random
import shutil
from pathlib import Path

import pandas as pd
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import nn

from recipes.default_model.corpus import load_corpus
from recipes.default_model.imitation import Imitation
from recipes.default_model.mixture import as_examples, draw_round
from recipes.default_model.own_data import LABELS
from recipes.default_model.plans import PLANS
from recipes.default_model.pruning import pruned
from recipes.default_model.teacher import with_teacher
from recipes.default_model.vocabularies import EXITS
from unbarb_classifier.models.cascade_manifest import CascadeManifest
from unbarb_classifier.models.probability import sigmoid
from unbarb_classifier.training.cascade.encoding import encode
from unbarb_classifier.training.cascade.export import import_reader
from unbarb_classifier.training.cascade.network import Reader
from unbarb_classifier.training.fit import fit, predict

logger = logging.getLogger(__name__)

BATCH_TOKENS = 2560
_LONGEST_PARALLEL = 70
_PRUNING_SAMPLE = 1500


def train_reader(name: str, data: Path, work: Path, last_round: int) -> None:
    """Train each round up to `last_round` that follows the newest one in `work`."""
    plan = PLANS[name]
    for number in range(_newest_round(work, name) + 1, last_round + 1):
        step = plan.rounds[number]
        corpus = with_teacher(load_corpus(data, number), name, work)
        if number:
            tokenizer, reader = load_reader(name, work, number - 1)
        else:
            tokenizer, reader = plan.start(plan.encoder, plan.rows_of(corpus))
            tokenizer.save(str(work / f"{name}-tokenizer.json"), pretty=False)
        if plan.is_multilingual and number:
            corpus = with_english_judgement(corpus, work)
        examples = as_examples(draw_round(corpus, plan, number), tokenizer, plan, seed=number)
        sizes = len(examples.tokens), sum(map(len, examples.tokens))
        logger.info("%s, round %d: %d rows, %d tokens", name, number, *sizes)
        network: nn.Module = reader
        # A build that was resumed from a pruned model has no whole reader to imitate.
        last_whole = plan.pruning.after_round
        if number > last_whole and _checkpoint(work, name, last_whole).exists():
            _, whole = load_reader(name, work, last_whole)
            if number == last_whole + 1:
                sample = random.Random(0).sample(examples.tokens, _PRUNING_SAMPLE)
                reader = pruned(whole, plan.pruning.size, sample)
            network = Imitation(whole, reader)
        # The multilingual table stays as pretrained, so that the languages stay aligned, and a
        # pruned reader's stays like that of the one which it imitates.
        reader.words.weight.requires_grad = network is reader and not plan.is_multilingual
        fit(network, [examples], rate=step.rate, word_rate=2e-4, batch_tokens=BATCH_TOKENS)
        save_file(reader.cpu().state_dict(), _checkpoint(work, name, number))


def resume_from(model: Path, name: str, work: Path, number: int) -> None:
    """Take a built cascade for that round's checkpoint, so that no earlier round runs again."""
    folder = model / name
    reader = import_reader([folder / file for file in CascadeManifest.read(folder).reader_files])
    save_file(reader.state_dict(), _checkpoint(work, name, number))
    shutil.copy(folder / "tokenizer.json", work / f"{name}-tokenizer.json")


def load_reader(name: str, work: Path, number: int) -> tuple[Tokenizer, Reader]:
    """A reader as that round left it."""
    reader = Reader.from_state(load_file(_checkpoint(work, name, number)), EXITS)
    return Tokenizer.from_file(str(work / f"{name}-tokenizer.json")), reader.eval()


def with_english_judgement(corpus: pd.DataFrame, work: Path) -> pd.DataFrame:
    """Give each parallel sentence the English reader's scores for its translation."""
    parallel = (corpus.set == "parallel") & (corpus.text.str.len() < _LONGEST_PARALLEL)
    if not (saved := work / "parallel.parquet").exists():
        sentences = corpus.english[parallel].unique().tolist()
        tokenizer, reader = load_reader("english", work, _newest_round(work, "english"))
        logits = predict(reader, encode(sentences, tokenizer, "english"), BATCH_TOKENS)[:, -1]
        pd.DataFrame(sigmoid(logits), sentences, LABELS).to_parquet(saved)
    corpus = corpus.copy()
    corpus.loc[parallel, LABELS] = (
        pd.read_parquet(saved).loc[corpus.english[parallel]].to_numpy(float)
    )
    return corpus


def _newest_round(work: Path, name: str) -> int:
    rounds = range(len(PLANS[name].rounds))
    return max((n for n in rounds if _checkpoint(work, name, n).exists()), default=-1)


def _checkpoint(work: Path, name: str, number: int) -> Path:
    return work / f"{name}-{number}.safetensors"
