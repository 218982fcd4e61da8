"""Values that SQLite holds and PostgreSQL refuses."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Field

from inputs.errors import BadInput
from operations.backups.archive import Row
from operations.backups.values import kind_of

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# It also finds much that is sound, but spares most JSON from being parsed.
SUSPECT_JSON = re.compile(r"\\u0000|\\u[dD][89a-fA-F]|NaN|Infinity")
BITS = {
    **dict.fromkeys(["SmallIntegerField", "PositiveSmallIntegerField"], 15),
    **dict.fromkeys(["IntegerField", "PositiveIntegerField"], 31),
}
# A signature or a digest stands for exactly these values, so another would be a forgery.
BOUND = re.compile(
    r"records_.*|rubrics_rubricversion\.content|contests_panel\.content|episodes_episode\.files"
    r"|evaluators_evaluatorversion\.(settings|setup|weights)"
)
MOST_NAMED = 5


@dataclass
class Rows:
    count: int = 0
    keys: list[Any] = field(default_factory=list)


class InvalidValues:
    """Changes each such value to the nearest that fits, and remembers where it was."""

    def __init__(self, *, may_mend: bool) -> None:
        self._may_mend = may_mend
        self._found: dict[tuple[str, str], Rows] = {}

    def mend(self, table: str, fields: list["Field[Any, Any]"], rows: list[Row]) -> None:
        key = next(place for place, one in enumerate(fields) if one.primary_key)
        for place, one in enumerate(fields):
            kind = kind_of(one)
            for row in rows:
                row[place], fault = _fitted(row[place], kind, one.max_length)
                if fault:
                    found = self._found.setdefault((f"{table}.{one.column}", fault), Rows())
                    found.count += 1
                    found.keys = [*found.keys, row[key]][:MOST_NAMED]

    @property
    def are_refused(self) -> bool:
        return bool(self._found) and (not self._may_mend or self._any_bound())

    def ensure_accepted(self) -> None:
        if self.are_refused:
            remedy = (
                "Those that a digest names cannot be changed, so this installation needs SQLite."
                if self._any_bound()
                else "Add --mend to store the nearest values that fit. No record is changed."
            )
            said = ["PostgreSQL cannot hold these values, so nothing was copied.", *self.lines()]
            raise BadInput("\n".join([*said, remedy]))

    def lines(self) -> list[str]:
        return [
            f"  {column}: {fault}, in row {', '.join(map(repr, rows.keys))}"
            + (f" and {rows.count - MOST_NAMED:,} more" if rows.count > MOST_NAMED else "")
            + (" (named by a digest)" if BOUND.fullmatch(column) else "")
            for (column, fault), rows in self._found.items()
        ]

    def _any_bound(self) -> bool:
        return any(BOUND.fullmatch(column) for column, _ in self._found)


def _fitted(value: Any, kind: str, longest: int | None) -> tuple[Any, str]:
    if isinstance(value, int) and kind in BITS:
        nearest = max(-(1 << BITS[kind]), min(value, (1 << BITS[kind]) - 1))
        return nearest, "too large a number" if nearest != value else ""
    if not isinstance(value, str):
        return value, ""
    if kind == "JSONField":
        return _fitted_json(value) if SUSPECT_JSON.search(value) else (value, "")
    if kind == "CharField" and longest and len(value) > longest:
        return _storable(value[:longest]), f"over {longest} characters"
    return (_storable(value), "a NUL character") if "\0" in value else (value, "")


def _fitted_json(text: str) -> tuple[str, str]:
    faults = set()

    def no_number(_: str) -> None:
        faults.add("NaN or infinity")

    # Written out again, whole pairs of surrogates are one character, and only NUL is escaped.
    plain = json.dumps(json.loads(text, parse_constant=no_number), ensure_ascii=False)
    mended = re.sub(r"\\u0000|(\\.)", lambda found: found[1] or "\ufffd", _storable(plain))
    if mended != plain:
        faults.add("a NUL or broken character")
    return (mended if faults else text), " and ".join(sorted(faults))


def _storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)
