SHOWN = 10


class Invalid(Exception):
    """Verification failed. The message names the cause."""


def quoted(text: str) -> str:
    """Someone else's text, made short and harmless enough for a terminal."""
    return repr(text if len(text) <= 200 else f"{text[:200]}…")


def listing(heading: str, items: list[str]) -> str:
    more = [f"and {len(items) - SHOWN} more"] if len(items) > SHOWN else []
    return "\n  ".join([heading, *items[:SHOWN], *more])
