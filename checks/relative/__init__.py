"""Checks that compare an episode with others: its batch, or a frozen reference."""
