"""Any Hugging Face sequence classifier, through torch, on a GPU when there is one."""

import re
import threading
from collections.abc import Sequence
from typing import Any

from unbarb_classifier.models.windows import special_tokens, split_windows
from unbarb_shared.errors import ModelError, extra
from unbarb_shared.labels import DEFAULT_THRESHOLD, LABELS, standard_label

with extra("hf"):
    import torch
    import transformers
    from torch import Tensor
    from transformers.utils import cached_file, extract_commit_hash

    from unbarb_classifier.models.devices import best_device

_HARMLESS = re.compile(r"(?:no[nt]?_?(?:toxic|hate|offensive|abusive)\w*|neutral|normal|clean|ok)")
_NAMES_A_GROUP = frozenset(
    (
        "male female homosexual_gay_or_lesbian christian jewish muslim black white "
        "psychiatric_or_mental_illness"
    ).split()
)
_LONGEST_WINDOW = 512
_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 32_768


class HuggingFace:
    """`hf:NAME_OR_FOLDER`. `labels` renames the model's outputs, as in "LABEL_1=toxic"."""

    def __init__(
        self,
        model: str,
        *,
        device: str | None = None,
        precision: str | None = None,
        labels: str = "",
        batch_tokens: int | None = None,
        revision: str | None = None,
        english_only: bool = True,
    ) -> None:
        transformers.logging.disable_progress_bar()
        self._device = best_device(device)
        on_cpu = self._device.type == "cpu"
        dtype = getattr(torch, precision or ("float32" if on_cpu else "float16"))
        commit = _commit_of(model, revision)
        source = {"revision": commit, "trust_remote_code": False}  # or it would ask on stdin
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(model, **source)
        network, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            model, output_loading_info=True, **source
        )
        if report["missing_keys"]:
            raise ModelError(f"{model} is not a trained classifier: its scores would be random")
        self._network = network.to(self._device, dtype).eval()
        config = network.config
        self._columns = self._find_columns(config.id2label, labels)
        self._exclusive = _is_single_label(config)
        self._batch_tokens = batch_tokens or (_CPU_BATCH_TOKENS if on_cpu else _GPU_BATCH_TOKENS)
        self._prefix, self._suffix = special_tokens(self._tokenizer)
        longest = min(self._tokenizer.model_max_length, _LONGEST_WINDOW)
        longest = min(longest, getattr(config, "max_position_embeddings", longest))
        self._window = longest - len(self._prefix) - len(self._suffix)
        self._lock = threading.Lock()  # the tokenizer is not safe to share
        self.name = f"hf:{model}"
        self.version = (commit or "local")[:12]
        self.labels = list(self._columns)
        self.thresholds = dict.fromkeys(self.labels, DEFAULT_THRESHOLD)
        self.english_only = english_only

    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """See `Classifier`. A long text gets, for each label, the score of its worst window."""
        if not texts:
            return []
        with self._lock:
            encoded = self._tokenizer(list(texts), add_special_tokens=False, verbose=False)
            windows = [
                (owner, [*self._prefix, *window, *self._suffix])
                for owner, tokens in enumerate(encoded["input_ids"])
                for window in split_windows(tokens, self._window, self._window // 8)
            ]
            windows.sort(key=lambda window: -len(window[1]))
            probabilities = self._run_all([tokens for _, tokens in windows])
        scores = [dict.fromkeys(self.labels, 0.0) for _ in texts]
        for (owner, _), row in zip(windows, probabilities, strict=True):
            for label, column in self._columns.items():
                scores[owner][label] = max(row[column], scores[owner][label])
        return scores

    def _run_all(self, windows: list[list[int]]) -> list[list[float]]:
        """Longest first, in batches by token count, which halves when memory runs out."""
        batches, done = [], 0
        while done < len(windows):
            count = max(1, self._batch_tokens // max(1, len(windows[done])))
            try:
                batches.append(self._run(windows[done : done + count]))
                done += count
            except torch.OutOfMemoryError:
                if count == 1:
                    raise ModelError(
                        f"{self._device} has too little memory for {self.name}"
                    ) from None
                self._batch_tokens //= 2
        rows: list[list[float]] = torch.cat(batches).tolist()  # the only wait for a GPU
        return rows

    def _run(self, windows: list[list[int]]) -> Tensor:
        width, pad = len(windows[0]), self._tokenizer.pad_token_id or 0
        tokens = torch.tensor([window + [pad] * (width - len(window)) for window in windows])
        mask = torch.arange(width) < torch.tensor([len(window) for window in windows])[:, None]
        with torch.inference_mode():
            inputs = {"input_ids": tokens, "attention_mask": mask.long()}
            logits = self._network(**{k: v.to(self._device) for k, v in inputs.items()}).logits
        exact: Tensor = logits.float()
        return exact.softmax(-1) if self._exclusive else exact.sigmoid()

    def _find_columns(self, names: dict[int, str], renamed: str) -> dict[str, int]:
        return _label_columns(names, renamed)

    def attention(self, text: str, label: str) -> tuple[list[str], Tensor, Tensor]:
        """The first window's tokens, each head's attention, and its importance for `label`.

        Importance is that of Michel et al. 2019: the gradient of a gate on the head's output.
        """
        with self._lock:
            inputs = self._tokenizer(text, truncation=True, max_length=self._window)
            usual = self._network.config._attn_implementation
            self._network.set_attn_implementation("eager")  # fused kernels keep no weights
            try:
                tokens = torch.tensor([inputs["input_ids"]], device=self._device)
                found = self._network(input_ids=tokens, output_attentions=True)
            finally:
                self._network.set_attn_implementation(usual)
        slopes = torch.autograd.grad(found.logits[0, self._columns[label]], found.attentions)
        maps = torch.cat(found.attentions).detach().float()
        importance = (maps * torch.cat(slopes)).sum((2, 3)).abs()
        names = self._tokenizer.convert_ids_to_tokens(inputs["input_ids"])
        return names, maps, torch.nn.functional.normalize(importance)


def _commit_of(model: str, revision: str | None) -> str | None:
    """The commit that a branch or tag of a hub model stands for now. A folder has none."""
    config = cached_file(model, transformers.CONFIG_NAME, revision=revision)
    commit: str | None = extract_commit_hash(config, None)
    return commit or revision


def _simple(name: str) -> str:
    return re.sub(r"\W+", "_", name.strip().lower())


def _label_columns(names: dict[int, str], renamed: str) -> dict[str, int]:
    """Our name for each output that stands for harm, and its column."""
    columns = {_simple(name): column for column, name in sorted(names.items())}
    if renamed:
        pairs = [pair.partition("=") for pair in renamed.split(",")]
        if all(ours and _simple(theirs) in columns for theirs, _, ours in pairs):
            return {ours.strip(): columns[_simple(theirs)] for theirs, _, ours in pairs}
    else:
        harms = {
            standard_label(name) or name: column
            for name, column in columns.items()
            if not _HARMLESS.fullmatch(name) and name not in _NAMES_A_GROUP
        }
        if any(name in LABELS for name in harms):
            return harms
    raise ModelError(
        f"say which of the model's labels ({', '.join(names.values())}) mean harm, as in "
        f"--model-option labels={names[len(names) - 1]}=toxic"
    )


def _is_single_label(config: Any) -> bool:
    """Older multi-label models do not say so, but none of their labels means "harmless"."""
    if config.num_labels == 1 or config.problem_type == "multi_label_classification":
        return False
    has_harmless = any(_HARMLESS.fullmatch(_simple(name)) for name in config.id2label.values())
    declared = config.problem_type == "single_label_classification"
    return bool(declared or has_harmless or config.num_labels == 2)
