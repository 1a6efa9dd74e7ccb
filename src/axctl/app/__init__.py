"""What spans the layers."""
