"""Sessions: settling them into the graph, and listing and reading them."""
