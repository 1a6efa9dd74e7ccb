"""Reading shell commands and their output. Fast hooks load it, so it imports little."""
