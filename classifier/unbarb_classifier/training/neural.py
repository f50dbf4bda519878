"""The torch kinds: `lstm`, `gru` and `transformer`."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
import transformers
from safetensors.torch import save_file

from unbarb_classifier.models.recurrent import WEIGHTS, Cell, RecurrentNetwork, read_words
from unbarb_classifier.models.windows import both_ends
from unbarb_classifier.training import vectors
from unbarb_classifier.training.encoder import Encoder
from unbarb_classifier.training.fit import Examples, Tokens, fit, start_at_base_rates
from unbarb_classifier.training.job import Fields, Job
from unbarb_shared.errors import ConfigError, ModelError

_DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_FEWEST_STEPS = 150
_BATCH_TOKENS = (200, 3072)


def lstm(job: Job) -> Fields:
    """Bidirectional."""
    return _recurrent(job, "lstm")


def gru(job: Job) -> Fields:
    """Bidirectional."""
    return _recurrent(job, "gru")


def transformer(job: Job) -> Fields:
    """Any Hugging Face encoder, fine-tuned."""
    torch.manual_seed(job.settings.seed)
    with _encoder(job) as name:
        network = Encoder(name, job.training.labels, job.settings.window)
    rate = 1e-4 if network.model.config.hidden_size < 768 else 3e-5
    for module in network.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0  # it gains nothing in two epochs, and slows a CPU
    _fit_new(job, network, network.encode(job.training.texts), epochs=2, rate=rate)
    network.tokenizer.model_max_length = network.window
    network.tokenizer.save_pretrained(job.folder)
    network.model.save_pretrained(job.folder)
    return {"runtime": "transformer", "encoder": name}


def _recurrent(job: Job, cell: Cell) -> Fields:
    settings, texts = job.settings, job.training.texts
    if settings.vectors and settings.encoder:
        raise ConfigError("give --vectors or --encoder, not both")
    if settings.vectors:
        name = settings.vectors.name
        tokenizer, table = vectors.from_file(settings.vectors, texts)
    else:
        with _encoder(job) as name:
            tokenizer, table = vectors.from_encoder(name)
    torch.manual_seed(settings.seed)
    spread = table[table.any(axis=1)].std()  # files differ a hundredfold
    network = RecurrentNetwork(cell, torch.tensor(table * 0.4 / spread), len(job.training.labels))
    tokens = [both_ends(row, settings.window) for row in read_words(texts, tokenizer)]
    _fit_new(job, network, tokens, epochs=3, rate=3e-3)
    save_file({n: w.cpu().half() for n, w in network.state_dict().items()}, job.folder / WEIGHTS)
    tokenizer.save(str(job.folder / "tokenizer.json"), pretty=False)
    return {"runtime": "recurrent", "cell": cell, "window": settings.window, "vectors": name}


def _fit_new(job: Job, network: torch.nn.Module, tokens: Tokens, epochs: int, rate: float) -> None:
    data = job.training
    rarity = np.nanmean(data.targets, axis=0) ** -0.5  # or the common labels drown out the rare
    rows = Examples(tokens, data.targets, data.relative_weights * rarity / rarity.mean())
    start_at_base_rates(network, rows)
    fit_job(job, network, rows, epochs, rate)


def fit_job(job: Job, network: torch.nn.Module, rows: Examples, epochs: int, rate: float) -> None:
    """`epochs` and `rate` are the kind's defaults. A small set gets smaller batches, and more."""
    settings, size = job.settings, sum(map(len, rows.tokens))
    batch_tokens = int(np.clip(size * epochs / _FEWEST_STEPS, *_BATCH_TOKENS))
    epochs = settings.epochs or int(np.clip(_FEWEST_STEPS * batch_tokens / size, epochs, 12))
    fit(
        network,
        [rows] * epochs,
        rate=settings.rate or rate,
        batch_tokens=batch_tokens,
        seed=settings.seed,
        device=settings.device,
    )


@contextmanager
def _encoder(job: Job) -> Iterator[str]:
    name = (job.settings.encoder or _DEFAULT_ENCODER).removeprefix("hf:")
    transformers.logging.set_verbosity_error()  # it warns that the new head is untrained
    transformers.logging.disable_progress_bar()
    try:
        yield name
    except (OSError, ValueError) as error:
        raise ModelError(
            f"cannot load the encoder '{name}': {str(error).splitlines()[0]}"
        ) from None
