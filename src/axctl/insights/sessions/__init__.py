"""One session in full, and several side by side."""
