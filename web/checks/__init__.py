"""What each check flags in a project, what its batches share, and tuning a check."""
