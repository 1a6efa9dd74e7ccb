"""What history knows about a file."""
