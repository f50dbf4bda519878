"""The classifier: scores posts on six labels."""
