"""The loop that runs a stage, its handling of failures, and its monitoring."""
