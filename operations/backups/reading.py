"""Reading a database as of any migration, with no model of today's."""

from collections.abc import Iterator

from django.db.models import AutoField

from inputs.errors import BadInput
from operations.backups import schema, values
from operations.backups.archive import Row
from operations.backups.connections import Connection, run, stream
from operations.backups.contents import Census, Head, Table
from records import merkle

# The columns that hold absolute paths, which may lead into the home. Old backups need old names.
PATHS = {
    "episodes_episode": ["root"],
    "episodes_formerplace": ["root"],
    "reviews_labelrow": ["root"],
    "submissions_submission": ["source", "labels"],
}
# The rows whose files must exist, by a column that an old table may lack. Erasing deletes the rest.
NEEDED = {
    "episodes_episode": ("erasure_id", "IS NULL"),
    "submissions_submission": ("state", "<> 'submitted'"),
}


class Reader:
    def __init__(self, connection: Connection, tables: schema.Schema | None = None) -> None:
        self.connection, self._quote = connection, connection.ops.quote_name
        self.migrations = schema.applied(connection)
        if not any(app == "records" for app, _ in self.migrations):
            raise BadInput("The database holds no Keepset installation.")
        schema.ensure_known(self.migrations, of="The database")
        self.tables = tables or schema.after(self.migrations)

    def census(self) -> Census:
        tables = {
            name: Table(columns=list(fields), rows=self.count(name), last_id=self._last_id(name))
            for name, fields in self.tables.items()
        }
        return Census(migrations=self.migrations, tables=tables, heads=self.heads())

    def count(self, table: str) -> int:
        return int(run(self.connection, f"SELECT COUNT(*) FROM {self._quote(table)}")[0][0])

    def rows(self, table: str) -> Iterator[Row]:
        fields = self.tables[table]
        writers = values.writers(list(fields.values()))
        columns = ", ".join(map(self._quote, fields))
        key = next(self._quote(column) for column, field in fields.items() if field.primary_key)
        sql = f"SELECT {columns} FROM {self._quote(table)} ORDER BY {key}"
        return (values.converted(row, writers) for row in stream(self.connection, sql))

    def paths(self) -> set[str]:
        found: set[str] = set()
        for table, (mark, test) in NEEDED.items():
            columns = self.tables.get(table, {})
            rows = f"{table} WHERE {mark} {test}" if mark in columns else table
            for column in columns.keys() & PATHS[table]:
                paths = run(self.connection, f"SELECT DISTINCT {column} FROM {rows}")
                found.update(path for (path,) in paths if path)
        return found

    def heads(self) -> list[Head]:
        logs = run(
            self.connection,
            "SELECT project_id, origin, name FROM records_log"
            " JOIN accounts_project ON accounts_project.id = project_id ORDER BY project_id",
        )
        return [self._head(*log) for log in logs]

    def _head(self, project_id: int, origin: str, name: str) -> Head:
        """Computes a log's head from its records, since stored hashes could arrive without them."""
        sql = 'SELECT envelope FROM records_record WHERE project_id = %s ORDER BY "index"'
        size, subtrees = 0, list[bytes]()
        for (envelope,) in stream(self.connection, sql, project_id):
            node, completed = merkle.leaf_hash(envelope.encode()), size
            while completed & 1:
                node, completed = merkle.node_hash(subtrees.pop(), node), completed >> 1
            subtrees.append(node)
            size += 1
        root = subtrees.pop() if subtrees else b""
        while subtrees:
            root = merkle.node_hash(subtrees.pop(), root)
        return Head(origin=origin, project=name, size=size, root=root.hex())

    def _last_id(self, table: str) -> int | None:
        if not (column := counted_column(self.tables, table)):
            return None
        if self.connection.vendor == "sqlite":
            found = run(self.connection, "SELECT seq FROM sqlite_sequence WHERE name = %s", table)
        else:
            sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            found = run(self.connection, sql, self._quote(table), column)
        found += run(self.connection, f"SELECT MAX({column}) FROM {self._quote(table)}")
        return max((last for (last,) in found if last), default=None)


def counted_column(tables: schema.Schema, table: str) -> str | None:
    return next((name for name, f in tables[table].items() if isinstance(f, AutoField)), None)
