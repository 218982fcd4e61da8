"""A database backend, which Django finds by this package's name."""
