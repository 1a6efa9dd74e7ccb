"""Which project a directory belongs to, when the disk cannot say."""
