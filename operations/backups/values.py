"""A column's values as JSON, alike from either engine.

A JSON column stays text, so that its null is not taken for the column's.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Field, ForeignKey

from operations.backups.connections import Connection

MICROSECOND = timedelta(microseconds=1)
Convert = Callable[[Any], Any]

WRITE: dict[str, Convert] = {
    "BinaryField": lambda value: b64encode(value).decode(),
    "BooleanField": bool,
    # SQLite's times are in UTC, and do not say so.
    "DateTimeField": lambda value: value.replace(tzinfo=value.tzinfo or UTC).isoformat(),
    "DurationField": lambda value: value if isinstance(value, int) else value // MICROSECOND,
    "UUIDField": lambda value: UUID(str(value)).hex,
    **dict.fromkeys(["DateField", "DecimalField", "GenericIPAddressField", "TimeField"], str),
}


def kind_of(field: "Field[Any, Any]") -> str:
    return (
        kind_of(field.target_field) if isinstance(field, ForeignKey) else field.get_internal_type()
    )


def writers(fields: Sequence["Field[Any, Any]"]) -> dict[int, Convert]:
    return {n: WRITE[kind] for n, kind in enumerate(map(kind_of, fields)) if kind in WRITE}


def readers(fields: Sequence["Field[Any, Any]"], connection: Connection) -> dict[int, Convert]:
    adapt = connection.ops.adapt_datetimefield_value
    read: dict[str, Convert] = {
        "BinaryField": b64decode,
        "DateTimeField": lambda value: adapt(datetime.fromisoformat(value)),
    }
    if connection.features.has_native_duration_field:
        read["DurationField"] = lambda value: value * MICROSECOND
    return {n: read[kind] for n, kind in enumerate(map(kind_of, fields)) if kind in read}


def converted(row: Sequence[Any], converters: dict[int, Convert]) -> list[Any]:
    values = list(row)
    for place, convert in converters.items():
        if values[place] is not None:
            values[place] = convert(values[place])
    return values
