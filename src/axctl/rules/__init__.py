"""Pure rules over text: no store, no files, and no import that would slow a hook."""
