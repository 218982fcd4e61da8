"""Making an empty database's tables in one step, as the migrations would, and dropping them.

Django builds most of the models again after each operation of each migration, which takes seconds.
"""

from collections.abc import Collection

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState

# Migrations that make what no model describes. All other code in migrations only changes rows,
# of which there are none. tests/test_empty_database.py fails if one is missing here.
BESIDE_MODELS = [("records", "0002_append_only"), ("batches", "0017_total_triggers")]


def is_empty(connection: BaseDatabaseWrapper) -> bool:
    return not connection.introspection.table_names()


def create_tables(
    connection: BaseDatabaseWrapper, migrations: Collection[tuple[str, str]] | None = None
) -> ProjectState:
    """Makes the tables of these migrations, or of all, and records them, in one transaction."""
    graph = MigrationLoader(None).graph
    applied = sorted(graph.nodes if migrations is None else migrations)
    state: ProjectState = graph.make_state(applied)
    recorder = MigrationRecorder(connection)
    record = recorder.migration_qs.model
    with connection.schema_editor() as editor:
        for model in [record, *state.apps.get_models()]:
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        for key in BESIDE_MODELS:
            if key in applied:
                graph.nodes[key].apply(state, editor)
        rows = [record(app=app, name=name) for app, name in applied]
        recorder.migration_qs.bulk_create(rows)
    return state


def drop_tables(connection: BaseDatabaseWrapper, migrations: Collection[tuple[str, str]]) -> None:
    """Drops all that these migrations made, and the record of them, in one transaction."""
    graph = MigrationLoader(None).graph
    state = graph.make_state(sorted(migrations))
    with connection.schema_editor() as editor:
        for key in reversed(BESIDE_MODELS):
            if key in migrations:
                graph.nodes[key].unapply(state, editor)
        for model in [MigrationRecorder.Migration, *state.apps.get_models()]:
            if model._meta.can_migrate(connection):
                editor.delete_model(model)
