"""A Hugging Face encoder with a new head, as `fit` takes it."""

from collections.abc import Sequence

from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from unbarb_classifier.models.windows import both_ends, special_tokens


class Encoder(nn.Module):
    """One output for each label. It reads `window` tokens of each text."""

    def __init__(self, name: str, labels: Sequence[str], window: int) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSequenceClassification.from_pretrained(
            name,
            id2label=dict(enumerate(labels)),
            label2id={label: column for column, label in enumerate(labels)},
            problem_type="multi_label_classification",
            ignore_mismatched_sizes=True,
            dtype="float32",
        )
        # The pooler was trained for another task or not at all, and would muffle the first token.
        if pooler := getattr(getattr(self.model.base_model, "pooler", None), "dense", None):
            nn.init.eye_(pooler.weight)
            nn.init.zeros_(pooler.bias)
        self.window = min(window, self.tokenizer.model_max_length)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """One window for each text."""
        before, after = special_tokens(self.tokenizer)
        size = self.window - len(before) - len(after)
        encoded = self.tokenizer(
            list(texts), add_special_tokens=False, return_attention_mask=False, verbose=False
        )
        return [[*before, *both_ends(tokens, size), *after] for tokens in encoded["input_ids"]]

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """A logit for each label. `mask` is false where `tokens` is padding."""
        tokens = tokens.masked_fill(~mask, self.tokenizer.pad_token_id or 0)
        logits: Tensor = self.model(input_ids=tokens, attention_mask=mask.long()).logits
        return logits
