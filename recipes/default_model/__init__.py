"""Builds the default model from a folder of labelled data. Needs the `train` extra."""
