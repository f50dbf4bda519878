"""Recorded feeds: bytes become rows, and rows become posts."""

from unbarb_extractor.files.source import FileSource, readable_files

__all__ = ["FileSource", "readable_files"]
