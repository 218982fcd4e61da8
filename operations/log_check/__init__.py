"""Checking the log against the database."""
