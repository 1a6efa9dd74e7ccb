"""Installing ax, checking it, showing it, and backing it up."""
