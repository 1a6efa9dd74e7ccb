"""Failures seen before: what failed by name, whether it still does, and what was said of it."""
