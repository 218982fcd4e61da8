"""A project's random draws. They are keyed hashes: repeatable by us, unpredictable by judges."""

import hmac


def draw(key: str, purpose: str, item: str) -> str:
    """Sorting by this puts items in a random order, independent of every other purpose's."""
    return hmac.digest(key.encode(), f"{purpose}\n{item}".encode(), "sha256").hex()


def uniform(key: str, purpose: str, item: str) -> float:
    """The same draw as a number from 0 up to 1."""
    return int(draw(key, purpose, item)[:13], 16) / (1 << 52)
