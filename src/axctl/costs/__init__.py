"""Prices, and what sessions cost."""
