"""Records in, facts out, with no store."""
