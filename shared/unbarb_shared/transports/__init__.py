"""Inboxes and outboxes for the worker loop."""
