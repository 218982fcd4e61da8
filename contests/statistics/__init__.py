"""The arithmetic of a round, explained in docs/statistics.md. Nothing here knows about Django."""
