"""The neutralizer's quality and speed.

A rewrite is usable when it is shown, clean (toxic-bert's `toxic` under 0.5), faithful (cosine of
0.6 or more between all-MiniLM-L6-v2 embeddings) and fluent (no `**`, and distilgpt2's mean loss
at most 0.3 above the source's).
"""

import random
import re
from itertools import islice

import numpy as np
import pandas as pd
import torch
from better_profanity import profanity
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

from common import feed, parser, print_table, rate
from peers import REFERENCE
from unbarb import Moderator, Policy
from unbarb_neutralizer import rewriters
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.rulebook import Rulebook
from unbarb_neutralizer.screening import offending_spans
from unbarb_neutralizer.watchlist import Watchlists
from unbarb_shared.records import ScoredPost

SAMPLED = ("community", "olid", "jigsaw", "cad", "toxic_spans", "paradetox")
SAMPLE_SIZE = 35


@torch.no_grad()
def in_batches(name, architecture, texts, measure):
    """`measure(model, inputs)` for each text, run in order of length."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), architecture.from_pretrained(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    order = np.argsort([len(text) for text in texts])
    batches = np.array_split(order, len(texts) // 32 + 1)
    inputs = (tokenizer([texts[i] for i in b], return_tensors="pt", padding=True) for b in batches)
    return torch.cat([measure(model, batch) for batch in inputs]).numpy()[np.argsort(order)]


def embeddings(texts):
    """Unit vectors, by mean pooling."""

    def pooled(model, inputs):
        summed = (model(**inputs).last_hidden_state * inputs.attention_mask[..., None]).sum(1)
        return torch.nn.functional.normalize(summed)

    return in_batches("sentence-transformers/all-MiniLM-L6-v2", AutoModel, texts, pooled)


def losses(texts):
    """The mean loss a token of each text: lower-cased, tidied, and ending in one full stop."""

    def mean_loss(model, inputs):
        logits, mask = model(**inputs).logits[:, :-1], inputs.attention_mask[:, 1:]
        each = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), inputs.input_ids[:, 1:].flatten(), reduction="none"
        )
        return (each.view_as(mask) * mask).sum(1) / mask.sum(1)

    tidy = [re.sub(r"\s+([.,!?;:'])", r"\1", t.lower()).strip(" .!?") + "." for t in texts]
    tidy = ["<|endoftext|>" + text for text in tidy]
    return in_batches("distilbert/distilgpt2", AutoModelForCausalLM, tidy, mean_loss)


def judge(sources, outputs):
    """For each pair, whether it is shown, clean, faithful, fluent and usable."""
    shown = np.array([output is not None for output in outputs])
    outputs = [output or source for source, output in zip(sources, outputs, strict=True)]
    toxic = np.array([scores["toxic"] for scores in Moderator(f"hf:{REFERENCE}").score(outputs)])
    unmasked = np.array(["**" not in output for output in outputs])
    verdicts = pd.DataFrame(
        {
            "shown": shown,
            "clean": shown & (toxic < 0.5),
            "faithful": shown & ((embeddings(sources) * embeddings(outputs)).sum(1) >= 0.6),
            "fluent": shown & unmasked & (losses(outputs) <= losses(sources) + 0.3),
        }
    )
    return verdicts.assign(usable=verdicts.all(axis=1))


def span_f1(found, gold):
    """The character F1 of one text, as SemEval-2021 task 5 scores it."""
    found, gold = (
        {i for start, end in spans for i in range(start, end)} for spans in (found, gold)
    )
    return 2 * len(found & gold) / (len(found) + len(gold)) if found or gold else 1.0


def print_community(moderator, data, read):
    """What becomes of abuse, of a point beside it, of swearing and of slurs."""
    posts = read("community")
    posts["output"] = [result.output for result in moderator.moderate(posts.text)]
    posts["shown"] = posts.output.notna()
    pairs = zip(posts.core.fillna(""), posts.output.fillna(""), strict=True)
    posts["leaks"] = [bool(core) and core.lower() in output.lower() for core, output in pairs]
    english = posts[posts.language == "en"]
    abusive, mixed = english[english.core.fillna("") != ""], english[english.want == "trim"]
    words = pd.read_parquet(data / "words" / "surge.parquet")
    is_slur = words.category_1.str.contains("slurs|orientation")
    slurs = words[is_slur & (words.severity_description == "Severe")].text
    friendly = moderator.moderate([f"Nice photo, {slur}." for slur in slurs])
    shares = {
        "The abusive core reaches the output": abusive.leaks,
        "It does so in a post that is rewritten": abusive.leaks & (abusive.output != abusive.text),
        "A civil point beside abuse is kept": mixed.shown & ~mixed.leaks,
        "Swearing that attacks nobody is withheld": ~english[english.want == "keep"].shown,
        "A harmless post is changed or withheld": english.query("want == 'show'").eval(
            "output != text"
        ),
        "A severe slur passes in a friendly sentence": [r.action == "passed" for r in friendly],
    }
    rows = [(name, len(share), f"{np.mean(share):.1%}") for name, share in shares.items()]
    print_table(("English community posts", "Posts", "Share"), rows)


def print_paradetox(moderator, _, read):
    """How many rewrites are usable, beside a masking library's and people's."""
    pairs = read("paradetox")
    sources = list(pairs.text)
    systems = {
        "unbarb": [result.output for result in moderator.moderate(sources)],
        "better_profanity": [profanity.censor(text) for text in sources],
        "The data set's human rewrites": [references[0] for references in pairs.references],
    }
    shares = {name: judge(sources, outputs).mean() for name, outputs in systems.items()}
    rows = [(name, *(f"{share:.1%}" for share in row)) for name, row in shares.items()]
    print_table(("ParaDetox", *shares["unbarb"].index), rows)


def print_hate(moderator, _, read):
    """What becomes of hateful statements."""
    hate = read("dynahate").query("hate == 1").text
    actions = pd.Series([result.action for result in moderator.moderate(hate)])
    shares = actions.value_counts(normalize=True).items()
    print_table(("Hateful statements", "Share"), [(a, f"{share:.1%}") for a, share in shares])


def print_spans(moderator, _, read):
    """How well the spans match those that raters marked."""
    comments, rulebook = read("toxic_spans"), Rulebook(Policy())
    found = {
        "Every comment": [offending_spans(Reading(text, rulebook)) for text in comments.text],
        "None where not flagged": [result.spans for result in moderator.moderate(comments.text)],
    }
    f1 = [(name, f"{np.mean([*map(span_f1, f, comments.spans)]):.3f}") for name, f in found.items()]
    print_table(("Toxic spans", "Character F1"), f1)


def print_sample(moderator, data, read):
    """Rewrites to read, since no model can tell whether they are civil and mean the same."""
    sets = {name: list(read(name).text) for name in SAMPLED} | {"feed": feed(data)}
    for name, texts in sets.items():
        short = [text for text in texts if len(text) <= 300]
        random.Random(1).shuffle(short)
        results = (
            r for at in range(0, len(short), 64) for r in moderator.moderate(short[at:][:64])
        )
        rewritten = (r for r in results if r.action == "rewritten" and r.language == "en")
        rows = [(repr(r.text), repr(r.output)) for r in islice(rewritten, SAMPLE_SIZE)]
        print_table((name, "Rewrite"), rows)


def print_review(moderator, data, _):
    """How much of an ordinary feed goes to a person."""
    reviews = pd.Series([result.review or "none" for result in moderator.moderate(feed(data))])
    shares = reviews.value_counts(normalize=True).items()
    print_table(("Review", "Share"), [(review, f"{share:.1%}") for review, share in shares])


def print_speed(moderator, data, _):
    """The rules alone, without the model."""
    texts, policy = feed(data), Policy()
    watchlist = Watchlists(policy).of(ScoredPost(source="feed", id="1", language="en"))
    flagged = [result.text for result in moderator.moderate(texts) if result.flagged]

    def rewrite(texts):
        return [next(rewriters.rewrites(watchlist.read(text), policy), None) for text in texts]

    for words in ("new to it", "that it has seen"):
        screened = rate(lambda texts: list(map(watchlist.may_match, texts)), texts)
        print(f"Screening: {1e6 / screened:.1f} microseconds a post, with words {words}.")
    ours = rate(rewrite, flagged)
    theirs = rate(lambda texts: list(map(profanity.censor, texts)), flagged[:500])
    print(f"Matching and editing: {ours:,.0f} flagged posts a second, {ours / theirs:.0f} times")
    print(f"better_profanity's {theirs:.0f}.")


PARTS = {
    "community": print_community,
    "paradetox": print_paradetox,
    "hate": print_hate,
    "spans": print_spans,
    "sample": print_sample,
    "review": print_review,
    "speed": print_speed,
}


def main():
    """Print the tables."""
    arguments = parser(__doc__)
    arguments.add_argument("--part", choices=PARTS, action="append", help="the default is all")
    arguments.add_argument("--model", default="default")
    arguments.add_argument("--rows", type=int, help="use only this many rows of each test set")
    options = arguments.parse_args()
    moderator = Moderator(options.model)

    def read(name):
        return pd.read_parquet(options.data / "test" / f"{name}.parquet")[: options.rows].copy()

    for part in options.part or PARTS:
        PARTS[part](moderator, options.data, read)


if __name__ == "__main__":
    main()
