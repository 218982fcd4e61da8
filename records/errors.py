class Invalid(Exception):
    """Verification failed. The message names the cause."""


def quoted(text: str) -> str:
    """Someone else's text, made short and harmless enough for a terminal."""
    return repr(text if len(text) <= 200 else f"{text[:200]}…")
