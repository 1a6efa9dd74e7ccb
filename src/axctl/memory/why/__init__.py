"""From a line, a file or a commit to the request behind it."""
