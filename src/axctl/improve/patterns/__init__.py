"""The patterns that give proposals. `loop.derivation` runs them."""
