"""The peers, each as a function of a list of texts."""

from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

REFERENCE = "unitary/toxic-bert"
INT8 = Path(__file__).parent.parent / "build" / "toxic-bert-int8.onnx"


def in_batches(texts, size=32):
    """Runs of texts, in the order given."""
    return (texts[start : start + size] for start in range(0, len(texts), size))


def reference():
    """toxic-bert as Detoxify runs it: torch, fp32, batches of 32 in the order given."""
    tokenizer = AutoTokenizer.from_pretrained(REFERENCE)
    model = AutoModelForSequenceClassification.from_pretrained(REFERENCE).eval()

    @torch.no_grad()
    def score(texts):
        rows = []
        for batch in in_batches(texts):
            inputs = tokenizer(batch, return_tensors="pt", truncation=True, padding=True)
            rows += model(**inputs).logits.sigmoid().tolist()
        return rows

    return score


def int8():
    """toxic-bert at its best on a CPU: fused and quantized for ONNX Runtime, sorted by length."""
    import onnxruntime

    tokenizer = AutoTokenizer.from_pretrained(REFERENCE)
    if not INT8.exists():
        export_int8(tokenizer)
    session = onnxruntime.InferenceSession(INT8)

    def score(texts):
        for batch in in_batches(sorted(texts, key=len), 16):
            inputs = tokenizer(batch, return_tensors="np", truncation=True, padding=True)
            session.run(None, {"tokens": inputs.input_ids, "mask": inputs.attention_mask})

    return score


def export_int8(tokenizer):
    """Once; the file is kept."""
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    INT8.parent.mkdir(exist_ok=True)
    whole = INT8.with_name("toxic-bert.onnx")
    model = AutoModelForSequenceClassification.from_pretrained(
        REFERENCE, attn_implementation="eager"
    )
    inputs = tokenizer(["a b c", "a"], return_tensors="pt", padding=True)
    axes = {name: {0: "rows", 1: "length"} for name in ("tokens", "mask")}
    example = (inputs.input_ids, inputs.attention_mask)
    torch.onnx.export(model, example, whole, input_names=[*axes], dynamic_axes=axes, dynamo=False)
    optimize_model(str(whole), "bert", num_heads=12, hidden_size=768).save_model_to_file(str(whole))
    quantize_dynamic(whole, INT8, per_channel=True, extra_options={"DefaultTensorType": 1})
    whole.unlink()


def alt_profanity_check():
    """A linear model with one label."""
    from profanity_check import predict_prob

    return predict_prob


def better_profanity():
    """A word list that prints stars."""
    from better_profanity import profanity

    return lambda texts: list(map(profanity.censor, texts))


PEERS = {
    "toxic-bert, as Detoxify runs it": reference,
    "toxic-bert, int8 on ONNX Runtime": int8,
    "alt-profanity-check": alt_profanity_check,
    "better_profanity": better_profanity,
}
