"""Build the default model: python -m recipes.default_model DATA -o FOLDER"""

import argparse
import logging
from pathlib import Path

from recipes.default_model.corpus import load_corpus
from recipes.default_model.default import default_manifest, held_out, log_checks
from recipes.default_model.mixture import draw_epoch
from recipes.default_model.train_ngrams import train_ngrams
from recipes.default_model.train_reader import encoder_vocabulary, train_reader
from recipes.default_model.word_lists import write_word_lists
from unbarb_classifier.training.cascade.assemble import assemble
from unbarb_classifier.training.cascade.network import Gate
from unbarb_classifier.training.cascade.train_gate import train_gate
from unbarb_classifier.training.cascade.wordpiece import build_tokenizer

_SHORT = 48
"""The gate learns from every short row, and from a quarter of the long ones."""


def main() -> None:
    """Run every step."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/ and teacher/")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model folder")
    parser.add_argument("--work", type=Path, default=Path("build/recipe"), help="for checkpoints")
    parser.add_argument("--version", default="1")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("unbarb_classifier").setLevel(logging.INFO)
    for folder in (options.output, options.work):
        folder.mkdir(parents=True, exist_ok=True)

    corpus, vocabulary = load_corpus(options.data), encoder_vocabulary()
    write_word_lists(corpus[~corpus.held_out], vocabulary, options.work)
    tokenizer = build_tokenizer(vocabulary, corpus.text)
    reader = train_reader(corpus, tokenizer, options.work)
    drawn = draw_epoch(corpus, tokenizer, seed=100, real_share=None).tokens
    tokens = [row for i, row in enumerate(drawn) if len(row) <= _SHORT or i % 4 == 0]
    gate = Gate.from_reader(reader)
    train_gate(gate, reader, tokens, rate=3e-3, word_rate=1e-2)
    train_ngrams(corpus, tokenizer, options.output / "ngrams.npz")
    manifest, check = default_manifest(options.version), held_out(corpus)
    assemble(options.output, manifest, reader, gate, tokenizer, tokens, check)
    log_checks(options.output, check)


if __name__ == "__main__":
    main()
