"""Posts to time: made from the test sets, which nothing was tuned on, and with no repeats."""

import random

import pandas as pd

from common import feed
from unbarb_extractor.files.streams import zstd


def spliced(heads, tails, size, keep=0.5):
    """Distinct texts: the start of one real post, then the end of another."""
    rng, seen = random.Random(0), {}
    while len(seen) < size:
        head, tail = rng.choice(heads).split(" "), rng.choice(tails).split(" ")
        words = head[: round(len(head) * keep)] + tail[round(len(tail) * keep) :]
        seen[" ".join(words).strip() or "hello"] = None
    return list(seen)


def workloads(data, scale):
    """Each column of the table, and its posts."""
    tweets = [" ".join(text.split()) for text in feed(data)]
    comments = [" ".join(t.split()) for t in pd.read_parquet(data / "test/jigsaw.parquet").text]
    long = [comment for comment in comments if 300 < len(comment) < 3000]
    toxic = list(pd.read_parquet(data / "test/paradetox.parquet").text)
    foreign = pd.read_parquet(data / "test/multilingual.parquet").query("language != 'el'").text
    foreign = [" ".join(text.split()) for text in foreign.sample(frac=1, random_state=0)]
    many = spliced(tweets, tweets, max(1000, int(200_000 * scale)))
    made = {
        "tweet": many[:1],
        "tweets": many[:1000],
        "tweets ": many,
        "long": spliced(long, long, int(5000 * scale)),
        "toxic": spliced(toxic, tweets, int(20_000 * scale), keep=0.85),
        "not English": [text for text in foreign if len(text) <= 280][: int(10_000 * scale)],
    }
    return {f"{len(texts):,} {name.strip()}": texts for name, texts in made.items()}


def write(texts, path):
    """In the format that the ending names."""
    table = pd.DataFrame({"id": range(len(texts)), "text": texts})
    if path.suffix == ".txt":
        path.write_text("\n".join(texts) + "\n", encoding="utf-8")
    elif path.suffix == ".csv":
        table.to_csv(path, index=False)
    elif path.suffix == ".parquet":
        table.to_parquet(path)
    elif path.suffix == ".zst":
        path.write_bytes(zstd.compress(table.to_json(orient="records", lines=True).encode()))
    else:
        table.to_json(path, orient="records", lines=True)
    return path
