"""Matching the judgments in a decision's record with their rows."""

from collections.abc import Iterable
from typing import Any

from batches.models import Decision
from judgments.models import Judgment
from judgments.queries import as_recorded
from records.statements import FreeText


def differences_in(
    says: dict[str, Any], rows: Iterable[Judgment], followed: int | None
) -> list[str]:
    """Names what differs. `followed` is the id of the judgment that the decision's row names."""
    recorded, rows = says["judgments"], list(rows)
    matches = [{row.pk for row in rows if _is_same(said, row)} for said in recorded]
    differences = [f"judgment {number}" for number, found in enumerate(matches) if not found]
    if says["decided_by"] in (Decision.By.GATE, Decision.By.PANEL):
        follows = followed is None
    else:
        deciding = (says.get("experts") or {}).get("standing")
        candidates = matches if deciding is None else [matches[deciding]]
        follows = bool(differences) or any(followed in found for found in candidates)
    return differences if follows else [*differences, "the judgment that it follows"]


def _is_same(said: dict[str, Any], row: Judgment) -> bool:
    # A record names a judgment by who made it and when.
    named = (said["source"], said["judge"], said["at"])
    return (
        named == (row.source, row.judge, row.created_at.isoformat(timespec="seconds"))
        and row.content["verdict"] == row.verdict
        and _plain(said) == _plain(as_recorded(row))
    )


def _plain(value: Any) -> Any:
    """Erased text, and text that was never written, are both left out."""
    match value:
        case FreeText(text):
            return text
        case dict():
            plain = {key: _plain(item) for key, item in value.items()}
            return {key: item for key, item in plain.items() if item not in ("", None, [])}
        case list() | tuple():
            return [_plain(item) for item in value]
    return value
