"""The user's own hooks."""
