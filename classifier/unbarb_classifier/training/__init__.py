"""Train a model of any kind on labelled posts."""
