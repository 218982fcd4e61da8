class Invalid(Exception):
    """Verification failed. The message names the cause."""
