"""Commits, and the sessions that made them."""
