"""Sentences that a later session should know."""
