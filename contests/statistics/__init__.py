"""The arithmetic of a round, explained in docs/explanation/statistics.md. It needs no Django."""
