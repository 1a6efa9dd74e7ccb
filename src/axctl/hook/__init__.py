"""What harnesses call. Nothing here writes SQLite."""
