"""What 300 moderators' decisions on GameTox do for the rest of it, and what they cost on Jigsaw.

The decisions follow GameTox's labels. The models are trained by the command, and are not kept.
"""

import json
import shlex
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd

from accuracy import flagged, scored
from common import UNBARB, parser, print_table, seconds
from unbarb import Moderator
from unbarb.review.decisions import Ruling, decide, request_review
from unbarb.review.queue import ReviewQueue
from unbarb_classifier.evaluation.scored import MEAN
from unbarb_classifier.models.model import load_model
from unbarb_shared.labels import JIGSAW_LABELS

DECISIONS = 300
CASES = ("sample", "queue", "queue+unlabelled")


def from_sample(posts, work):
    """The first posts are labelled, whatever the model made of them."""
    posts[:DECISIONS][["text", "toxic"]].to_csv(work / "sample.csv", index=False)
    return [work / "sample.csv"], DECISIONS


def from_queue(posts, work):
    """Posts arrive until enough are decided. Each wrong verdict is appealed or reported."""
    decided = 0
    with closing(ReviewQueue(str(work / "review.db"))) as queue:
        results = Moderator().moderate(list(posts.text))
        for arrived, (result, is_toxic) in enumerate(zip(results, posts.toxic, strict=True), 1):
            post = {"source": "gametox", "id": str(arrived)}
            [result] = queue.admit([result.model_copy(update=post)])
            if result.scores is None or not (result.review or result.flagged != is_toxic):
                continue
            if not result.review:
                request_review(queue, "report" if is_toxic else "appeal", **post, judged=result)
            decide(queue, Ruling(**post, decision="withhold" if is_toxic else "release"), "labels")
            if (decided := decided + 1) == DECISIONS:
                break
    return [work / "review.db"], arrived


def measure(case, posts, jigsaw, work):
    """One row of the table. The rest is the posts that arrived after the last decision."""
    inputs, arrived = (from_sample if case == "sample" else from_queue)(posts, work)
    if case == "queue+unlabelled":
        posts[:arrived][["text"]].to_csv(work / "posts.csv", index=False)
        inputs += ["--unlabelled", work / "posts.csv"]
    arguments = shlex.join(map(str, [*inputs, "-o", work / "model"]))
    printed = work / "printed.json"
    command = f"{UNBARB} train fast {arguments} --save-worse --json"
    spent = seconds(f"{command} > {shlex.quote(str(printed))}")
    if json.loads(printed.read_text())["change"]["faults"]:
        case += ", saved only with --save-worse"
    rest = posts[arrived:]
    models = load_model("default"), load_model(str(work / "model"))
    errors = fall(*((flagged(model, rest.text) != rest.toxic).sum() for model in models))
    return case, f"{len(rest):,}", errors, f"{auc(models[1], jigsaw):.4f}", f"{spent:.0f} s"


def fall(before, after):
    """Two counts, and the change."""
    return f"{before} → {after} ({after / before - 1:+.0%})"


def auc(model, jigsaw):
    """The mean over Jigsaw's labels."""
    result = scored(model, jigsaw, {label: label for label in JIGSAW_LABELS}, jigsaw.weight)
    return result.metrics(result.labels, 0, 0)[MEAN]["auc"]["value"]


def main():
    """Print the table."""
    arguments = parser(__doc__)
    arguments.add_argument("--case", choices=CASES, action="append", help="all by default")
    arguments.add_argument("--seed", type=int, default=0, help="for the order of the posts")
    arguments.add_argument("--jigsaw", type=float, default=1.0, help="the share of it to score")
    options = arguments.parse_args()
    posts = pd.read_parquet(options.data / "test" / "gametox.parquet")
    posts = posts.assign(toxic=posts.toxic >= 0.5).sample(frac=1, random_state=options.seed)
    posts = posts.reset_index(drop=True)
    jigsaw = pd.read_parquet(options.data / "test" / "jigsaw.parquet")
    jigsaw = jigsaw.sample(frac=options.jigsaw, random_state=0)

    def rows():
        for case in options.case or CASES:
            with tempfile.TemporaryDirectory() as work:
                yield measure(case, posts, jigsaw, Path(work))
        yield "default model", "", "", "", f"{auc(load_model('default'), jigsaw):.4f}", ""

    headings = ["Decisions", "Other posts", "Errors", "Jigsaw AUC", "Training"]
    print_table(headings, rows())


if __name__ == "__main__":
    main()
