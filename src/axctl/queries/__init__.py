"""One typed function per question. Results are frozen dataclasses."""
