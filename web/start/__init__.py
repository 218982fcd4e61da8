"""From nothing to a batch: a new project, its dataset, and the confirmation."""
