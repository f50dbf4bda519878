"""The review queue: results that wait for a moderator, and what moderators decided."""
