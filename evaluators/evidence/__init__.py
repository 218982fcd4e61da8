"""The pictures that a model is shown."""
