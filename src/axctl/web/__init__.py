"""The dashboard and its API: a thin view over the same queries as the CLI."""
