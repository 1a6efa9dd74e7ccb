"""Pooling redacted evidence on a PostgreSQL server, and bringing the lessons back."""
