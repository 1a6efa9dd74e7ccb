"""Questions that span features."""
