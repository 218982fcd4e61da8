"""Two models answer narrow questions apart, and a third looks closely where they differ."""
