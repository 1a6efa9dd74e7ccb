"""The check language and its engine. Fast hooks load it, so it imports little."""
