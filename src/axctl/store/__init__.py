"""The SQLite graph."""
