"""What a backup says of itself. Later versions read this, so a new field needs a default."""

from datetime import datetime

from pydantic import BaseModel

FORMAT = 1
Migration = tuple[str, str]


class Table(BaseModel):
    columns: list[str]
    rows: int
    # The highest id ever given. Jobs and notices name rows by id, so none may be given twice.
    last_id: int | None = None


class Head(BaseModel):
    origin: str
    project: str
    size: int
    root: str


class Census(BaseModel):
    """A database at one moment, closely enough to tell whether a copy of it is whole."""

    migrations: list[Migration]
    tables: dict[str, Table]
    heads: list[Head]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


class Header(BaseModel):
    format: int = FORMAT
    version: str
    made_at: datetime
    bucket: str
    # Each way in which the database may spell a copied folder, with its name in the home.
    folders: dict[str, str]
    census: Census
