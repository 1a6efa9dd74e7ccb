"""Wiring ax into harnesses and the system, and taking it out again."""
