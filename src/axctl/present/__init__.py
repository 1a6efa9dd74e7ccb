"""Query results as text and JSON."""
