"""The SQLite graph, and the plain files that hooks use in its place."""
