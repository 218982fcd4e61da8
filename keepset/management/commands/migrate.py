from typing import Any

from django.core.management.commands import migrate
from django.db import connections

from operations.empty_database import create_tables, is_empty

# With any of these, something other than today's tables is asked for.
NARROWING = ("app_label", "fake", "plan", "check_unapplied", "prune")


class Command(migrate.Command):
    """Django's `migrate`, which skips the history when the database is empty."""

    def handle(self, *args: Any, **options: Any) -> None:
        connection = connections[options["database"]]
        if any(options[name] for name in NARROWING) or not is_empty(connection):
            super().handle(*args, **options)
            return
        # Django would go on to fill its tables of content types and permissions, which none reads.
        create_tables(connection)
        if options["verbosity"]:
            self.stdout.write("The database was empty, and now has all its tables.")
