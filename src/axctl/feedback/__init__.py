"""What a person said about the work: corrections, directions and reactions."""
