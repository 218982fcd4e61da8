"""Every page, by subject. Pages show and ask, and hold no rules."""
