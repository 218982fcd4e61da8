"""Naming what differs between a record and its rows."""

from typing import Any

# The names of what differs, or None if the record has no row.
Differences = list[str] | None


def differing(signed: dict[str, Any], **stored: Any) -> list[str]:
    return [name for name, value in stored.items() if signed.get(name) != value]


def failing(**holds: object) -> list[str]:
    return [name for name, is_so in holds.items() if not is_so]
