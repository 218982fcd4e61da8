"""Triggers that refuse any change to the log.

SQLite drops them when a migration rebuilds the table; such a migration must call `protect` again.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

REFUSE = "BEGIN SELECT RAISE(ABORT, 'The log is append-only'); END"
PROTECT = {
    "sqlite": [
        f"CREATE TRIGGER records_no_update BEFORE UPDATE ON records_record {REFUSE}",
        f"CREATE TRIGGER records_no_delete BEFORE DELETE ON records_record {REFUSE}",
        # REPLACE fires no DELETE trigger on a connection with SQLite's default settings.
        f"""CREATE TRIGGER records_no_replace BEFORE INSERT ON records_record
            WHEN EXISTS (SELECT 1 FROM records_record WHERE id = NEW.id)
              OR EXISTS (SELECT 1 FROM records_record
                         WHERE project_id = NEW.project_id AND "index" = NEW."index")
            {REFUSE}""",
    ],
    "postgresql": [
        """CREATE FUNCTION records_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
               RAISE 'The log is append-only' USING ERRCODE = 'integrity_constraint_violation';
           END $$""",
        """CREATE TRIGGER records_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON records_record
           FOR EACH STATEMENT EXECUTE FUNCTION records_refuse()""",
    ],
}
UNPROTECT = {
    "sqlite": [f"DROP TRIGGER records_no_{verb}" for verb in ("update", "delete", "replace")],
    "postgresql": ["DROP FUNCTION records_refuse CASCADE"],
}


def protect(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in PROTECT[editor.connection.vendor]:
        editor.execute(statement)


def unprotect(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in UNPROTECT[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("records", "0001_initial")]
    operations = [migrations.RunPython(protect, unprotect)]
