"""A made-up gardening forum, whose own labels a model can learn from a few hundred posts."""

import csv
import random

OPENINGS = ["my roses", "the hedge", "these beans", "our lawn", "that compost", "the old pear tree"]
MIDDLES = ["grew well", "needs water", "looks tired", "was pruned", "came early", "got frost"]
ENDINGS = ["this week", "in may", "again", "last night", "at last", "after the rain"]
SPAM = ["buy cheap pills", "click for free money", "cheap watches click now"]
TOXIC = ["you idiot", "you stupid moron", "shut up idiot"]
EXAMPLES = ["our lawn grew well", "our lawn grew well buy cheap pills", "our lawn grew you idiot"]


def rows(count=300, seed=0):
    rng = random.Random(seed)
    for number in range(count):
        spam, toxic = rng.random() < 0.3, rng.random() < 0.3
        parts = [rng.choice(OPENINGS), rng.choice(MIDDLES), rng.choice(ENDINGS)]
        for chosen, phrases in ((spam, SPAM), (toxic, TOXIC)):
            if chosen:
                parts.insert(rng.choice([0, 2, len(parts)]), rng.choice(phrases))
        yield {"id": f"p{number}", "text": " ".join(parts), "spam": int(spam), "toxic": int(toxic)}


def write_csv(path, table):
    table = list(table)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)
    return path


def words():
    phrases = OPENINGS + MIDDLES + ENDINGS + SPAM + TOXIC
    return sorted({word for phrase in phrases for word in phrase.split()})
