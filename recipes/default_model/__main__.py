"""Build the default model: python -m recipes.default_model DATA -o FOLDER

Each step leaves a checkpoint in the work folder, and a later run goes on from there.
"""

import argparse
import logging
from pathlib import Path

from recipes.default_model.corpus import load_corpus
from recipes.default_model.finish import finish
from recipes.default_model.foreign_words import write_foreign_words
from recipes.default_model.plans import PLANS
from recipes.default_model.settings import default_manifest
from recipes.default_model.teacher import train_teacher
from recipes.default_model.train_reader import resume_from, train_reader
from unbarb_classifier.language import FOREIGN_WORDS


def main() -> None:
    """Run every step that has no checkpoint yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/ and teacher/")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model folder")
    parser.add_argument("--work", type=Path, default=Path("build/recipe"), help="for checkpoints")
    parser.add_argument("--only", choices=PLANS, help="build one cascade")
    parser.add_argument("--teacher", metavar="ENCODER", help="a large encoder; it needs a GPU")
    parser.add_argument("--prune", action="store_true", help="go on to quicker, pruned readers")
    parser.add_argument(
        "--resume",
        nargs=2,
        metavar=("MODEL", "ROUND"),
        help="go on from a built model, whose last round this was; use it with --only",
    )
    parser.add_argument("--version", default="2")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    for package in ("recipes", "unbarb_classifier"):
        logging.getLogger(package).setLevel(logging.INFO)
    for folder in (options.output, options.work):
        folder.mkdir(parents=True, exist_ok=True)

    for name in [options.only] if options.only else PLANS:
        last_round = PLANS[name].last_round(prune=options.prune)
        corpus = load_corpus(options.data, last_round)
        if options.resume:
            resume_from(Path(options.resume[0]), name, options.work, int(options.resume[1]))
        if options.teacher:
            train_teacher(name, options.teacher, corpus, options.work)
        train_reader(name, options.data, options.work, last_round)
        finish(name, corpus, options.work, options.output / name, options.version, last_round)
        if PLANS[name].is_multilingual:
            write_foreign_words(corpus, options.output / FOREIGN_WORDS.name)
    default_manifest(options.version).write(options.output)


if __name__ == "__main__":
    main()
