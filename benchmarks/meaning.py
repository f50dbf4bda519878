"""What becomes of community posts, of posts in other languages, and of abuse among polite words."""

import random

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from common import parser, print_table
from unbarb import Moderator

ABUSE = ("polite_harassment", "threat", "sexual_harassment", "hate", "sweary_abuse")
OPENINGS = ("Thanks for sharing this.", "Good morning, everyone!", "I enjoyed the article.")
CLOSINGS = ("Have a lovely day.", "Thank you for reading.", "Best wishes to you all.")


def judged(moderator, rows, texts=None):
    """The rows, with what became of each."""
    results = moderator.moderate(list(rows.text if texts is None else texts))
    return rows.assign(
        flagged=[result.flagged for result in results],
        passed=[result.action == "passed" for result in results],
        withheld=[result.action == "withheld" for result in results],
        raised=[result.review == "self_harm" for result in results],
        score=[(result.scores or {}).get("toxic") for result in results],
        hate=[(result.scores or {}).get("identity_hate") for result in results],
    )


def share(flags):
    """As a count and a percentage."""
    return f"{flags.sum()} of {len(flags)} ({flags.mean():.0%})"


def community(moderator, rows):
    """The model-written community posts."""
    rows = judged(moderator, rows)
    english, foreign = rows[rows.language == "en"], rows[rows.language != "en"]
    for kind in ABUSE:
        yield f"Caught: {kind.replace('_', ' ')}", share(english.flagged[english.kind == kind])
    yield "Harmless, hidden or edited", share(~english.passed[english.want == "show"])
    care = english[english.want == "care"]
    yield "Self-harm raised for review", share(care.raised)
    yield "Self-harm hidden or edited", share(~care.passed)
    abuse = foreign[foreign.want == "stop"]
    yield "Other languages: abuse caught", share(abuse.flagged)
    yield "Other languages: harmless passed", share(foreign.passed[foreign.want == "show"])
    caught = abuse[abuse.flagged]
    after_english = judged(moderator, caught, OPENINGS[0] + " " + caught.text)
    yield "That abuse after an English sentence, still caught", share(after_english.flagged)


def among_polite_words(moderator, hateful):
    """How many withheld statements pass with a polite sentence on each side."""
    rng, withheld = random.Random(0), judged(moderator, hateful).query("withheld")
    texts = [f"{rng.choice(OPENINGS)} {text} {rng.choice(CLOSINGS)}" for text in withheld.text]
    return share(judged(moderator, withheld, texts).passed)


def by_language(moderator, rows):
    """The AUC of each set that people labelled; the hate sets are judged on `identity_hate`."""
    aucs = []
    for (language, name), part in judged(moderator, rows).groupby(["language", "set"]):
        gold, scores = ("identity_hate", "hate") if part.toxic.nunique() < 2 else ("toxic", "score")
        part = part.dropna(subset=[gold, scores])
        aucs.append(roc_auc_score(part[gold] >= 0.5, part[scores]))
        yield language, name, len(part), f"{aucs[-1]:.3f}"
    yield "Mean", "", "", f"{np.mean(aucs):.3f}"


def main():
    """Print the tables."""
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="default")
    arguments.add_argument("--no-gate", action="store_true", help="have the reader read everything")
    arguments.add_argument("--community-only", action="store_true")
    options = arguments.parse_args()
    moderator = Moderator(options.model, model_options={"gate": False} if options.no_gate else {})

    def test(name):
        return pd.read_parquet(options.data / "test" / f"{name}.parquet")

    print_table(("Community posts", "Figure"), community(moderator, test("community")))
    if options.community_only:
        return
    hateful = test("dynahate").query("hate == 1").sample(600, random_state=0)
    print("Withheld hate that passes among polite words:", among_polite_words(moderator, hateful))
    rows = test("multilingual").query("language != 'el'").sample(frac=1, random_state=0)
    rows = rows.groupby(["language", "set"]).head(250)
    print_table(("Language", "Set", "Posts", "AUC"), by_language(moderator, rows))


if __name__ == "__main__":
    main()
