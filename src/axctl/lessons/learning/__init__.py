"""Lessons from the person's own words, and from a model that reads them."""
