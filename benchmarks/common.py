"""What the benchmarks share: arguments, the reference model and table printing."""

import argparse
import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

REFERENCE = "unitary/toxic-bert"
UNBARB = f"{shlex.quote(sys.executable)} -m unbarb"


def parser(description):
    """Arguments that every benchmark takes."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds train/ and test/")
    return arguments


def feed(data):
    """The texts of the benchmark feed."""
    with (data / "test" / "feed.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def reference():
    """toxic-bert as Detoxify runs it: torch, fp32, batches of 32 in the order given."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(REFERENCE)
    model = AutoModelForSequenceClassification.from_pretrained(REFERENCE).eval()

    @torch.no_grad()
    def score(texts):
        rows = []
        for start in range(0, len(texts), 32):
            batch = texts[start : start + 32]
            inputs = tokenizer(batch, return_tensors="pt", truncation=True, padding=True)
            rows += model(**inputs).logits.sigmoid().tolist()
        return rows

    return score


def rate(work, items):
    """Items a second for one call of `work`."""
    started = time.perf_counter()
    work(items)
    return len(items) / (time.perf_counter() - started)


def seconds(command):
    """The wall time of a shell command, start-up included."""
    started = time.perf_counter()
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def print_table(headings, rows):
    """Print Markdown."""
    for row in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
