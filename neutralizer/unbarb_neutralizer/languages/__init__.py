"""What the neutralizer knows about each language."""
