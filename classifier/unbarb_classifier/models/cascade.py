"""A cascade: a cheap gate reads everything, and a transformer reads on only while it is unsure."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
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
from unbarb_shared.text.sentences import sign_off_start

NORMALIZERS = {"english": normalize, "any": tidy}

_CHARACTERS_A_THREAD = (1_000, 60_000)
"""The least and the most text that one thread takes at a time."""

Sentences = list[list[int]]


class Text(NamedTuple):
    """Its sentences, and where there are several, the gate's highest logit for each."""

    sentences: Sentences
    heat: Sequence[float] = ()

    def without_calm_ends(self, calm_below: float) -> "Text":
        """From its first heated sentence to its last, or whole if none is heated."""
        heated = [at for at, heat in enumerate(self.heat) if heat >= calm_below]
        if not heated:
            return self
        kept = slice(heated[0], heated[-1] + 1)
        return Text(self.sentences[kept], self.heat[kept])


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
        self._window = manifest.window - 2  # without the two end tokens
        keeps = manifest.gate_keeps if gate else {}
        self._readers_say = 1 - np.array([keeps.get(label, 0) for label in self.labels])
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
        calm_below, second_look = self.manifest.calm_below, self.manifest.second_look
        if calm_below is None or not self._uses_reader:
            return self._worst_pieces(self._tokenize(texts))
        cores = [text.without_calm_ends(calm_below) for text in self._with_heat(texts)]
        logits = self._worst_pieces([core.sentences for core in cores])
        if second_look:
            self._look_again(texts, cores, logits, second_look)
        return logits

    def _worst_pieces(self, texts: list[Sentences]) -> Logits:
        rules = self.manifest.long_texts
        pieces = [p for number, text in enumerate(texts) for p in self._pieces(number, text)]
        numbers, windows, discounts, flags = zip(*pieces, strict=True)
        is_passage = np.array(flags)
        logits = self._read(windows, gate_delay=rules.passage_gate_margin * is_passage)
        shortfall = (rules.plainly_toxic - logits[is_passage]).clip(min=0)
        logits[is_passage] = rules.plainly_toxic - rules.shortfall_cost * shortfall
        logits -= np.array(discounts)[:, None]
        starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        return np.asarray(np.maximum.reduceat(logits, starts))

    def _look_again(
        self, texts: Sequence[str], cores: list[Text], logits: Logits, rules: SecondLook
    ) -> None:
        """Raise `logits` in place. The cuts may change a text's meaning, so they lower nothing."""
        (low, high), highest = rules.between, logits.max(axis=1)
        rows = np.flatnonzero((highest > low) & (highest < high)).tolist()
        cut = {row: texts[row][:end] for row in rows if (end := sign_off_start(texts[row]))}
        unsigned = dict(zip(cut, self._with_heat(list(cut.values())), strict=True))
        bare = {}
        for row in rows:
            left = unsigned.get(row, cores[row]).without_calm_ends(rules.calm_below).sentences
            if left != cores[row].sentences and sum(map(len, left)) <= self._window:
                bare[row] = list(chain.from_iterable(left))
        read = self._read(list(bare.values()), self.manifest.long_texts.passage_gate_margin)
        logits[list(bare)] = np.maximum(logits[list(bare)], read - rules.discount)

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

    def _with_heat(self, texts: Sequence[str]) -> list[Text]:
        """A sentence that is too long for the gate to see whole counts as heated."""
        tokenized, size = self._tokenize(texts), self._window
        each = [sentence for text in tokenized if text[1:] for sentence in text]
        highest = self._gate(self._enclosed([sentence[:size] for sentence in each])).max(axis=1)
        highest[[len(sentence) > size for sentence in each]] = math.inf
        heat = iter(highest.tolist())
        return [Text(text, list(islice(heat, len(text))) if text[1:] else ()) for text in tokenized]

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
        rules, size = self.manifest.long_texts, self._window
        if len(tokens) <= size:
            return [Piece(number, tokens)]
        windows = split_windows(tokens, size, rules.overlap)
        counted = min(len(windows), rules.most_windows_discounted)
        return [Piece(number, w, rules.window_discount * math.log(counted)) for w in windows]

    def _read(self, pieces: Sequence[list[int]], gate_delay: ArrayLike) -> Logits:
        """The gate opens later by `gate_delay` logits, which is one number or one for each."""
        windows = self._enclosed(pieces)
        logits = self._gate(windows)
        if not self._uses_reader:
            return logits
        share = self._readers_share(logits, windows, gate_delay)
        if len(asked := np.flatnonzero(share)):
            read = self._reader([windows[row] for row in asked.tolist()])
            logits[asked] += share[asked, None] * self._readers_say * (read - logits[asked])
        return logits

    def _readers_share(
        self, gate_logits: Logits, windows: Sequence[list[int]], gate_delay: ArrayLike
    ) -> NDArray[np.float64]:
        if not self._uses_gate:
            return np.ones(len(windows))
        manifest, rules = self.manifest, self.manifest.long_texts
        is_long = np.array([len(window) > rules.longer_than for window in windows])
        margin = (gate_logits - manifest.gate_opens).max(axis=1)
        margin += rules.long_window_gate_margin * is_long - np.asarray(gate_delay)
        return np.asarray((margin / manifest.gate_ramp).clip(0, 1))
