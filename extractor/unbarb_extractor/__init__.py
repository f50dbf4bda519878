"""The extractor: turns sources into posts."""
