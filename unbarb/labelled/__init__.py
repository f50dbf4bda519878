"""Labelled posts, for training and evaluation."""
