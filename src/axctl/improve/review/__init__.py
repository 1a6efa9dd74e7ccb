"""Reviewing sessions, and the proposals that their retros feed."""
