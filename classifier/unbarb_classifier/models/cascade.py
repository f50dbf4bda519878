"""A cascade: a cheap gate reads everything, and a transformer reads on only while it is unsure."""

import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from unbarb_classifier.models.cascade_manifest import CascadeManifest, SecondLook
from unbarb_classifier.models.cores import usable_cores
from unbarb_classifier.models.folder import SavedModel
from unbarb_classifier.models.networks import Logits, Network
from unbarb_classifier.models.probability import sigmoid
from unbarb_classifier.models.windows import split_windows
from unbarb_classifier.models.word_pieces import WordPieces
from unbarb_shared.errors import ModelError
from unbarb_shared.text import normalize, sentences, tidy

NORMALIZERS = {"english": normalize, "any": tidy}

_CHARACTERS_A_THREAD = (1_000, 60_000)
"""The least and the most text that one thread takes at a time."""

_SIGN_OFF = re.compile(r"(?<=[^\s.!?,]) [A-Z][a-z]*,?(?: [a-z']+,?){1,7}[.!]+\s*$")
"""A closing sentence with no full stop before it, as in "you are vermin Have a nice day."."""
_LONGEST_SIGN_OFF = 80

Sentences = list[list[int]]


class Piece(NamedTuple):
    """A stretch of one text that is read on its own."""

    text_number: int
    tokens: list[int]
    discount: float = 0.0
    is_passage: bool = False


def end_tokens(tokenizer: Tokenizer) -> tuple[int, int]:
    """The two tokens that enclose every window."""
    first, last = tokenizer.token_to_id("[CLS]"), tokenizer.token_to_id("[SEP]")
    if first is None or last is None:
        raise ModelError("the tokenizer lacks [CLS] or [SEP]")
    return first, last


class Cascade(SavedModel):
    """`gate=False` has the whole reader read every text, and `reader=False` leaves it out."""

    def __init__(
        self,
        folder: str | Path,
        *,
        gate: bool = True,
        reader: bool = True,
        threads: int | None = None,
    ) -> None:
        self._folder = Path(folder)
        self.manifest = manifest = CascadeManifest.read(folder)
        super().__init__(manifest)
        self.version += ("" if gate else "+nogate") + ("" if reader else "+noreader")
        self._uses_gate, self._uses_reader = gate, reader
        self._normalize = NORMALIZERS[manifest.normalizer]
        tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        self._first, self._last = end_tokens(tokenizer)
        self._word_pieces = WordPieces(tokenizer)
        self._gate = Network([self._folder / "gate.onnx"], len(self.labels))
        self._threads = threads or usable_cores()

    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """See `Classifier`."""
        return self._named(self.probabilities(texts).tolist())

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """A row for each text, and a column for each label."""
        shares = self._share_out(texts)
        logits = self._pool.map(self.logits, shares) if shares[1:] else map(self.logits, shares)
        joined = np.concatenate([np.empty((0, len(self.labels))), *logits])
        return sigmoid(joined * self.manifest.scale + self.manifest.bias)

    def logits(self, texts: Sequence[str]) -> Logits:
        """Each text's logits before calibration: for each label, those of its worst piece."""
        cores = self._without_calm_ends(self._tokenize(texts), self.manifest.calm_below)
        logits = self._worst_pieces(cores)
        if self.manifest.second_look and self._uses_reader:
            self._look_again(texts, cores, logits, self.manifest.second_look)
        return logits

    def _worst_pieces(self, cores: list[Sentences]) -> Logits:
        rules = self.manifest.long_texts
        pieces = [p for number, core in enumerate(cores) for p in self._pieces(number, core)]
        numbers, windows, discounts, flags = zip(*pieces, strict=True)
        is_passage = np.array(flags)
        logits = self._read(self._enclosed(windows), is_passage)
        shortfall = (rules.plainly_toxic - logits[is_passage]).clip(min=0)
        logits[is_passage] = rules.plainly_toxic - rules.shortfall_cost * shortfall
        logits -= np.array(discounts)[:, None]
        starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        return np.asarray(np.maximum.reduceat(logits, starts))

    def _look_again(
        self, texts: Sequence[str], cores: list[Sentences], logits: Logits, rules: SecondLook
    ) -> None:
        """Raise `logits` in place. The cuts may change a text's meaning, so they lower nothing."""
        (low, high), highest = rules.between, logits.max(axis=1)
        rows = np.flatnonzero((highest > low) & (highest < high)).tolist()
        unsigned = [self._without_sign_off(texts[row], cores[row]) for row in rows]
        bare = {
            row: list(chain.from_iterable(text))
            for row, text in zip(
                rows, self._without_calm_ends(unsigned, rules.calm_below), strict=True
            )
            if text != cores[row] and sum(map(len, text)) <= self.manifest.window - 2
        }
        read = self._read(self._enclosed(list(bare.values())), np.ones(len(bare), bool))
        logits[list(bare)] = np.maximum(logits[list(bare)], read - rules.discount)

    def _without_sign_off(self, text: str, core: Sentences) -> Sentences:
        sign_off = _SIGN_OFF.search(text, len(text) - _LONGEST_SIGN_OFF)
        return self._tokenize([text[: sign_off.start()]])[0] if sign_off else core

    @cached_property
    def _reader(self) -> Network:
        exits = self.manifest.early_exits
        if not self._uses_gate:
            always = {"low": [-math.inf], "high": [math.inf]}
            exits = [band.model_copy(update=always) for band in exits]
        parts = [self._folder / name for name in self.manifest.reader_files]
        return Network(parts, len(self.labels), exits)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._threads, "unbarb-score")

    def _share_out(self, texts: Sequence[str]) -> list[Sequence[str]]:
        """Runs of texts of about equal size, a whole number of them for each thread."""
        ends = list(accumulate(len(text) + 1 for text in texts))
        if not ends:
            return []
        least, most = _CHARACTERS_A_THREAD
        count = min(ends[-1] // least + 1, self._threads * (ends[-1] // most // self._threads + 1))
        cuts = np.searchsorted(ends, np.linspace(0, ends[-1], count + 1), side="right")
        return [texts[start:end] for start, end in pairwise(cuts) if start < end]

    def _tokenize(self, texts: Sequence[str]) -> list[Sentences]:
        encode, normalize = self._word_pieces.encode, self._normalize
        return [[encode(normalize(text[a:b])) for a, b in sentences(text)] for text in texts]

    def _enclosed(self, windows: Sequence[list[int]]) -> list[list[int]]:
        first, last = self._first, self._last
        return [[first, *tokens, last] for tokens in windows]

    def _without_calm_ends(
        self, texts: list[Sentences], calm_below: float | None
    ) -> list[Sentences]:
        """Each text from its first heated sentence to its last, or whole if none is heated."""
        if calm_below is None or not self._uses_reader:
            return texts
        size = self.manifest.window - 2
        each = [s for text in texts if len(text) > 1 for s in text]
        logits = self._gate(self._enclosed([sentence[:size] for sentence in each]))
        is_cut_short = np.array([len(sentence) > size for sentence in each], bool)
        heated = iter(((logits.max(axis=1) >= calm_below) | is_cut_short).tolist())

        def core(text: Sentences) -> Sentences:
            kept = [i for i, is_heated in enumerate(islice(heated, len(text))) if is_heated]
            return text[kept[0] : kept[-1] + 1] if kept else text

        return [core(text) if len(text) > 1 else text for text in texts]

    def _pieces(self, number: int, text: Sentences) -> list[Piece]:
        rules = self.manifest.long_texts
        tokens = text[0] if len(text) == 1 else list(chain.from_iterable(text))
        pieces = self._windows(number, tokens)
        if len(tokens) > rules.longer_than:
            overlap = rules.passage // 3
            passages = [p for part in text for p in split_windows(part, rules.passage, overlap)]
            passages.append(tokens[-overlap - 1 :])  # a parting shot with no full stop before it
            pieces += [Piece(number, p, rules.passage_discount, is_passage=True) for p in passages]
        return pieces

    def _windows(self, number: int, tokens: list[int]) -> list[Piece]:
        rules, size = self.manifest.long_texts, self.manifest.window - 2
        if len(tokens) <= size:
            return [Piece(number, tokens)]
        windows = split_windows(tokens, size, rules.overlap)
        counted = min(len(windows), rules.most_windows_discounted)
        return [Piece(number, w, rules.window_discount * math.log(counted)) for w in windows]

    def _read(self, windows: Sequence[list[int]], is_passage: NDArray[np.bool_]) -> Logits:
        logits = self._gate(windows)
        share = self._readers_share(logits, windows, is_passage)
        if self._uses_reader and len(asked := np.flatnonzero(share)):
            read = self._reader([windows[row] for row in asked.tolist()])
            keeps = self.manifest.gate_keeps if self._uses_gate else {}
            kept = np.array([keeps.get(label, 0) for label in self.labels])
            logits[asked] += share[asked, None] * (1 - kept) * (read - logits[asked])
        return logits

    def _readers_share(
        self, gate_logits: Logits, windows: Sequence[list[int]], is_passage: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        if not self._uses_gate:
            return np.ones(len(windows))
        manifest, rules = self.manifest, self.manifest.long_texts
        is_long = np.array([len(window) > rules.longer_than for window in windows])
        margin = (gate_logits - manifest.gate_opens).max(axis=1)
        margin += rules.long_window_gate_margin * is_long - rules.passage_gate_margin * is_passage
        return np.asarray((margin / manifest.gate_ramp).clip(0, 1))
