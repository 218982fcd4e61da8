"""Checks a bundle offline. `steps.verify` is the place to start reading."""
