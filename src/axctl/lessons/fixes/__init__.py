"""Failures, and what got past them."""
