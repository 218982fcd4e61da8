"""Built-in evaluators that put the footage before a model."""
