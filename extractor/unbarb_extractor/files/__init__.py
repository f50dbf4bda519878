"""Recorded feeds: bytes become rows, and rows become posts."""

from unbarb_extractor.files.source import FileSource

__all__ = ["FileSource"]
