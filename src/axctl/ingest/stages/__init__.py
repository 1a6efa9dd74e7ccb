"""One module per stage. Each has a `STAGE`, and imports what is heavy inside its `run`."""
