"""Builds the default model's two cascades. It needs the `hf`, `train` and `parquet` extras."""
