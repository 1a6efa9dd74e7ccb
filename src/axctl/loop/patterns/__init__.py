"""One module per pattern that gives proposals. Each has `found(store)`."""
