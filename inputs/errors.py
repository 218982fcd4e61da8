from collections.abc import Iterable
from difflib import get_close_matches


class BadInput(Exception):
    """Something a person gave us cannot be used. The message names the cause, for that person."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown word; empty when nothing is close."""
    close = get_close_matches(word, list(choices), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


class Conflict(BadInput):
    """A sound request that cannot be met as things stand. Its code is stable, for programs."""

    def __init__(self, code: str, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.code, self.field = code, field
