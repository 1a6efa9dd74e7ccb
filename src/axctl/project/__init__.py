"""What a checkout says about itself: its changes, stack, checks and guidance."""
