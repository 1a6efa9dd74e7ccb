"""What a session says about itself when it ends."""
