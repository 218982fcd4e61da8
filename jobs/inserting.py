"""Writing a row for each of a hundred thousand others, without bringing them into Python."""

from typing import Any

from django.db import connection
from django.db.models import F, Field, Model, QuerySet, Value


def insert_for_each(rows: QuerySet[Any], model: type[Model], **values: Any) -> int:
    """Inserts a row for each of `rows`, unless it is there. A value is a constant, or an `F`.

    `rows` must be filtered: with no WHERE, SQLite takes ON CONFLICT for a join's condition.
    """
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    selected = {
        f"new_{field.name}": _expression(values.get(field.name, field.get_default()), field)
        for field in fields
    }
    select, parameters = rows.annotate(**selected).values(*selected).query.sql_with_params()
    quote = connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {quote(model._meta.db_table)} ({columns}) "
            f"{select} ON CONFLICT DO NOTHING",
            parameters,
        )
        return int(cursor.rowcount)


def _expression(value: Any, field: "Field[Any, Any]") -> F | Value:
    if isinstance(value, F):
        return value
    kind = getattr(field, "target_field", field)
    return Value(value, output_field=kind)
