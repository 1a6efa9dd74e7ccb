"""Publishing a redacted session."""
