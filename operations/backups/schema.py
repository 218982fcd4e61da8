"""The tables as they were after any set of migrations, which need not be today's."""

from collections.abc import Iterable
from typing import Any

from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState
from django.db.models import Field

from inputs.errors import BadInput
from operations.backups.connections import Connection, run
from operations.backups.contents import Migration
from operations.empty_database import create_tables, drop_tables

# Each table's fields, by column.
Schema = dict[str, dict[str, "Field[Any, Any]"]]
# These are never copied, since triggers fill them as the other tables' rows arrive.
DERIVED = {"batches_total"}


def applied(connection: Connection) -> list[Migration]:
    if "django_migrations" not in connection.introspection.table_names():
        return []
    return sorted(set(run(connection, "SELECT app, name FROM django_migrations")))


def unknown(migrations: Iterable[Migration]) -> list[str]:
    known = MigrationLoader(None).graph.nodes
    return [".".join(one) for one in migrations if one not in known]


def ensure_known(migrations: Iterable[Migration], *, of: str) -> None:
    if names := unknown(migrations):
        raise BadInput(
            f"{of} was made by a newer Keepset: this one lacks the migration {names[0]!r}. "
            "Upgrade, and try again."
        )


def after(migrations: list[Migration]) -> Schema:
    return _schema(MigrationLoader(None).graph.make_state(migrations))


def migrate_to(connection: Connection, migrations: list[Migration]) -> Schema:
    """Make the tables of exactly these, in place of any that a first start made and left empty."""
    if (have := applied(connection)) == sorted(migrations):
        return after(migrations)
    if MigrationRecorder(connection).has_table():
        drop_tables(connection, have)
    return _schema(create_tables(connection, migrations))


def _schema(state: ProjectState) -> Schema:
    return {
        model._meta.db_table: {str(f.column): f for f in model._meta.local_concrete_fields}
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy and model._meta.db_table not in DERIVED
    }
