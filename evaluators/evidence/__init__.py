"""The pictures that a model is shown."""

# Raise it when an evaluator is given other frames, pictures or labels than before.
VERSION = 2
