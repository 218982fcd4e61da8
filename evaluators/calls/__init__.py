"""Asking a model, and accounting for what it cost."""
