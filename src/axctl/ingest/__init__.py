"""The pipeline that brings the graph up to date."""
