"""Recorded feeds: bytes become rows, and rows become posts."""

from unbarb_extractor.files.source import FileSource, is_readable_name

__all__ = ["FileSource", "is_readable_name"]
