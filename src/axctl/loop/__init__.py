"""Retros, lessons, proposals, experiments and verdicts."""
