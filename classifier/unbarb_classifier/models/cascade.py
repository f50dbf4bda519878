"""The default model: a cheap gate reads everything, and a small transformer reads what it doubts.

An n-gram model is blended in. Both networks are int8 with fixed scales, and nothing is padded,
so a text's scores are the same to the last bit in any batch.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from unbarb_classifier.models.cores import usable_cores
from unbarb_classifier.models.folder import Manifest, SavedModel
from unbarb_classifier.models.ngrams import NgramModel
from unbarb_classifier.models.probability import sigmoid
from unbarb_classifier.models.windows import equal_length_batches, split_passages, split_windows
from unbarb_shared.errors import ModelError
from unbarb_shared.text import normalize

BUNDLED = Path(__file__).parent / "bundled" / "english"

Logits = NDArray[np.float32]

# Lengths are in tokens and the rest in logits, chosen on held-out rows.
_OVERLAP = 16
_WINDOW_DISCOUNT, _MOST_DISCOUNTED = 0.6, 3
"""The worst of several windows is high by chance, so it loses this for each factor of e."""
_SHORT_TEXT = 56
"""A longer text is also read passage by passage, or polite words would drown out one insult."""
_PASSAGE = 16
_PLAINLY_TOXIC, _SHORTFALL_COST, _PASSAGE_DISCOUNT = 2.5, 6.0, 1.7
"""Out of context, many harmless passages look a little toxic. So one counts only if it is plainly
so, falls away steeply below that, and gives no more than it takes to flag the text."""
_PASSAGE_BAR = 2.5
"""Since only plainly toxic passages count, the gate can settle more of them."""
_LONG_WINDOW_DOUBT = 1.5
"""The gate saw fewer long windows in training, so it hands more of those over."""
_BATCH_TOKENS = 512
_SHARE_CHARACTERS = (1_000, 60_000)
"""The least and most text that one thread takes at a time."""

onnxruntime.disable_telemetry_events()


class CascadeManifest(Manifest):
    """Each list has one number for each label."""

    window: int
    gate_opens: list[float]
    """From this logit of the gate's, on any label, the reader is asked."""
    gate_ramp: float
    """Over this many logits more, its say grows from none to full, so scores never jump."""
    ngram_share: list[float]
    """Empty for a model with no n-gram part."""
    scale: list[float]
    bias: list[float]


def end_tokens(tokenizer: Tokenizer) -> tuple[int, int]:
    """The two tokens that enclose every window."""
    first, last = tokenizer.token_to_id("[CLS]"), tokenizer.token_to_id("[SEP]")
    if first is None or last is None:
        raise ModelError("the tokenizer lacks [CLS] or [SEP]")
    return first, last


class Network:
    """An ONNX graph from token ids to logits."""

    def __init__(self, path: Path, outputs: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # whole batches in parallel beat one batch split up
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._outputs = outputs

    def __call__(self, windows: Sequence[Sequence[int]]) -> Logits:
        logits = np.empty((len(windows), self._outputs), np.float32)
        for rows in equal_length_batches(windows, _BATCH_TOKENS):
            tokens = np.array([windows[row] for row in rows], np.int32)
            logits[rows] = self._session.run(None, {"tokens": tokens})[0]
        return logits


class Cascade(SavedModel):
    """See the module. `gate=False` has the reader read every text."""

    def __init__(
        self, folder: str | Path = BUNDLED, *, gate: bool = True, threads: int | None = None
    ) -> None:
        self._folder = Path(folder)
        self._manifest = manifest = CascadeManifest.read(folder)
        super().__init__(self._manifest)
        self.version += "" if gate else "+nogate"
        self._gated = gate
        self._tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        self._first, self._last = end_tokens(self._tokenizer)
        self._sentence_ends = set(self._tokenizer.encode(". ! ?").ids)
        self._gate = Network(self._folder / "gate.onnx", len(self.labels))
        self._reader = Network(self._folder / "reader.onnx", len(self.labels))
        self._ngrams = NgramModel(self._folder / "ngrams.npz") if manifest.ngram_share else None
        self._threads = threads or usable_cores()

    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """See `Classifier`."""
        shares = self._share_out(texts)
        scored = (
            self._pool.map(self._score, shares) if len(shares) > 1 else map(self._score, shares)
        )
        return self._named(row for share in scored for row in share)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._threads, "unbarb-score")

    def _share_out(self, texts: Sequence[str]) -> list[Sequence[str]]:
        """Runs of texts of about equal size, a whole number of them for each thread."""
        ends = list(accumulate(len(text) + 1 for text in texts))
        if not ends:
            return []
        least, most = _SHARE_CHARACTERS
        count = min(ends[-1] // least + 1, self._threads * (ends[-1] // most // self._threads + 1))
        cuts = np.searchsorted(ends, np.linspace(0, ends[-1], count + 1), side="right")
        return [texts[start:end] for start, end in pairwise(cuts) if start < end]

    def _score(self, texts: Sequence[str]) -> list[list[float]]:
        logits = self.logits(texts) * self._manifest.scale + self._manifest.bias
        probabilities: list[list[float]] = sigmoid(logits).tolist()
        return probabilities

    def logits(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """Each text's logits before calibration: those of its worst window or passage."""
        encodings = self._tokenizer.encode_batch_fast([normalize(text) for text in texts])
        pieces = [
            (owner, [self._first, *tokens, self._last], discount, is_passage)
            for owner, encoding in enumerate(encodings)
            for tokens, discount, is_passage in self._pieces(encoding.ids)
        ]
        owners, windows, discounts, flags = zip(*pieces, strict=True)
        is_passage = np.array(flags)
        logits = self._read(windows, is_passage)
        shortfall = (_PLAINLY_TOXIC - logits[is_passage]).clip(min=0)
        logits[is_passage] = _PLAINLY_TOXIC - _SHORTFALL_COST * shortfall
        logits -= np.array(discounts)[:, None]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        return np.asarray(np.maximum.reduceat(logits, starts))

    def _pieces(self, tokens: list[int]) -> list[tuple[list[int], float, bool]]:
        """What to read of a text, its discount, and whether it is a passage."""
        if len(tokens) <= _SHORT_TEXT:
            return [(tokens, 0.0, False)]
        windows = split_windows(tokens, self._manifest.window - 2, _OVERLAP)
        discount = _WINDOW_DISCOUNT * math.log(min(len(windows), _MOST_DISCOUNTED))
        passages = split_passages(tokens, self._sentence_ends, _PASSAGE, _PASSAGE // 3)
        passages.append(tokens[-_PASSAGE // 3 :])  # a parting shot, with no full stop before it
        whole = [(window, discount, False) for window in windows]
        return whole + [(passage, _PASSAGE_DISCOUNT, True) for passage in passages]

    def _read(self, windows: Sequence[list[int]], is_passage: NDArray[np.bool_]) -> Any:
        manifest = self._manifest
        logits = self._gate(windows).astype(np.float64)
        doubt = (logits - manifest.gate_opens).max(axis=1) - _PASSAGE_BAR * is_passage
        doubt += _LONG_WINDOW_DOUBT * np.array([len(w) > _SHORT_TEXT for w in windows])
        say = (doubt / manifest.gate_ramp).clip(0, 1) if self._gated else np.ones(len(windows))
        asked = np.flatnonzero(say)
        read = self._reader([windows[row] for row in asked.tolist()])
        logits[asked] += say[asked, None] * (read - logits[asked])
        if self._ngrams:
            logits += (self._ngrams(windows) - logits) * manifest.ngram_share
        return logits
