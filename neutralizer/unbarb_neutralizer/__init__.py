"""The neutralizer: decides what becomes of each scored post, and rewrites by rule."""
