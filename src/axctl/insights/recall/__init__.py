"""Searching the graph."""
