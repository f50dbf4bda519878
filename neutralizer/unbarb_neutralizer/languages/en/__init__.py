"""English: the built-in rules, word tables, grammar, and repairs around an edit."""
