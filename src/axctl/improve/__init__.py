"""Proposals, experiments and verdicts."""
