"""Instruction files: who loads them, their history and their audit."""
