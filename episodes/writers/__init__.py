"""Writing episodes, whole or cut, as a new dataset. No Django, and no source is written to."""
