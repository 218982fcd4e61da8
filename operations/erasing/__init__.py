"""Erasing footage, or a person, with the log still valid."""
