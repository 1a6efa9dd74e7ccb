"""One module per top-level command. Each has a `command`, and is imported only when it runs."""
