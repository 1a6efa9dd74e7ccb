"""ax: the retro loop for AI coding agents."""

__version__ = "0.1.0"
