"""Figures, explanations and HTML pages, for a person to read."""
