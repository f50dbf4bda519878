"""Build the default model: python -m unbarb_classifier.recipe DATA -o FOLDER"""

import argparse
import logging
from pathlib import Path

from unbarb_classifier.recipe.assemble import assemble
from unbarb_classifier.recipe.corpus import load_corpus
from unbarb_classifier.recipe.export import export_gate, export_reader
from unbarb_classifier.recipe.mixture import encode
from unbarb_classifier.recipe.train_gate import train_gate
from unbarb_classifier.recipe.train_ngrams import train_ngrams
from unbarb_classifier.recipe.train_reader import encoder_vocabulary, train_reader
from unbarb_classifier.recipe.word_lists import write_word_lists
from unbarb_classifier.recipe.wordpiece import build_tokenizer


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
    sample = encode(list(corpus.text.sample(2000, random_state=0)), tokenizer)
    export_reader(reader, sample, options.output / "reader.onnx")
    gate = train_gate(corpus, reader, tokenizer, options.output / "reader.onnx")
    export_gate(gate, sample, options.output / "gate.onnx")
    train_ngrams(corpus, tokenizer, options.output / "ngrams.npz")
    assemble(corpus, tokenizer, options.output, options.version)


main()
