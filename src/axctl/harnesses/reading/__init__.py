"""What every reader of transcripts shares."""
