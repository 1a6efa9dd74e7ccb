"""One module per topic. Each has a `router` with the API routes of that topic and the pages built on them."""
