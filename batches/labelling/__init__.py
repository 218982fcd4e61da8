"""Working the experts' queue elsewhere: listing it, and taking label files as its answers."""
