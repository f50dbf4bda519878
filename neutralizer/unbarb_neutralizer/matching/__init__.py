"""The rule language, and matching its rules to the words of a post."""
