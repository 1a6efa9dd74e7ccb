"""Threads of work, and the handoff that says where one stands."""
