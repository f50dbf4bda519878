"""The stream of results behind the live page."""
