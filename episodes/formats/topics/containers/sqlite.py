"""A ROS 2 bag's SQLite file.

The reader of `rosbags` sorts by time, which hides a clock that was set back, and it gives nothing
of a file that is cut short. So the three tables are queried here.
"""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from mcap.records import Message

from episodes.formats.errors import NO_MEMORY, NotRead, Shortage, Unreadable, ensure_damage
from episodes.formats.topics.containers.base import (
    OFFSET_BITS,
    Container,
    Contents,
    Index,
    Times,
    message_of,
)
from inputs.locations import Location, size_of

MAGIC = b"SQLite format 3\0"
ROWS_A_CHUNK = 256
OUR_FAILURES = ("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_PERM", "SQLITE_FULL")
SOUND = (
    f"rowid BETWEEN 0 AND {(1 << OFFSET_BITS) - 1} AND typeof(topic_id) = 'integer'"
    " AND typeof(timestamp) = 'integer' AND timestamp >= 0 AND typeof(data) = 'blob'"
)


class SqliteFile(Container):
    def __init__(self, database: sqlite3.Connection, contents: Contents) -> None:
        super().__init__(contents)
        self._database = database
        self._failed = False
        # Without this, SQLite refuses a file that is shorter than its header says.
        list(self._rows("PRAGMA writable_schema = ON"))
        # A view in a table's place could run for ever.
        stored = self._rows("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
        tables = {name for (name,) in stored}
        if not {"topics", "messages"} <= tables:
            raise Unreadable("The file is not a ROS bag, or is damaged or cut short.")
        definitions = {}
        # Bags have had this table since ROS 2 Iron.
        if "message_definitions" in tables:
            columns = "topic_type, encoding, encoded_message_definition"
            rows = self._rows(f"SELECT {columns} FROM message_definitions")
            definitions = {name: (str(language), str(text)) for name, language, text in rows}
        for number, topic, name, encoding in self._rows(
            "SELECT rowid, name, type, serialization_format FROM topics"
        ):
            language, text = definitions.get(name, ("ros2msg", ""))
            contents.declare(
                number,
                str(topic),
                str(encoding),
                name=str(name),
                language=language,
                text=text.encode(),
            )

    def index(self) -> Index | None:
        counts = dict(self._sound("topic_id, count(*)", "GROUP BY topic_id"))
        spans = "max(rowid), min(timestamp), max(timestamp)"
        chunks = list(self._sound(spans, f"GROUP BY rowid / {ROWS_A_CHUNK}"))
        if self._failed:
            return None
        end_time = max((end for *_, end in chunks), default=0)
        return Index(self.contents.by_topic(counts), end_time, [row[:2] for row in chunks])

    def indexed_times(self, topic: str) -> Times | None:
        rows = self._sound("timestamp", f"AND {self._among([topic])} ORDER BY rowid")
        times = np.fromiter((time for (time,) in rows), np.uint64)
        return None if self._failed else times

    def messages(self, topics: Collection[str] | None) -> Iterator[Message]:
        yield from self._messages("1" if topics is None else self._among(topics))
        # Damage can take rows out of the table unnoticed. The plain count is of the time index.
        known = ", ".join(map(str, self.contents.channels))
        sound = list(self._sound("count(*)", f"AND topic_id IN ({known})"))
        if sound != list(self._rows("SELECT count(*) FROM messages")):
            self.contents.damaged |= not self.contents.cut_short

    def messages_at(self, offset: int) -> Iterator[Message]:
        return self._messages(f"rowid = {offset:d}")

    def _messages(self, condition: str) -> Iterator[Message]:
        columns = f"rowid, topic_id, timestamp, data, {SOUND}"
        query = f"SELECT {columns} FROM messages WHERE {condition} ORDER BY rowid"
        for offset, channel, log_time, data, is_sound in self._rows(query):
            if is_sound and channel in self.contents.channels:
                self.offset = offset
                yield message_of(channel, log_time, data)
            else:
                self.contents.damaged |= not self.contents.cut_short

    def _among(self, topics: Collection[str]) -> str:
        return f"topic_id IN ({', '.join(map(str, self.contents.numbers_of(topics)))})"

    def _sound(self, columns: str, rest: str) -> Iterator[Any]:
        return self._rows(f"SELECT {columns} FROM messages WHERE {SOUND} {rest}")

    def _rows(self, query: str) -> Iterator[Any]:
        """As many as can be read."""
        try:
            # `yield from` would close the cursor, perhaps after its database.
            for row in self._database.execute(query):  # noqa: UP028
                yield row
        except MemoryError as error:
            raise Shortage(NO_MEMORY) from error
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(OUR_FAILURES):
                raise NotRead(f"The file cannot be read: {error}.") from error
            ensure_damage(error)
            self._failed = True
            self.contents.damaged |= not self.contents.cut_short


@contextmanager
def open_sqlite(path: Path, contents: Contents) -> Iterator[SqliteFile]:
    with path.open("rb") as file:
        head = file.read(100)
    if not head.startswith(MAGIC):
        raise Unreadable("The file is not a ROS bag.")
    page_size, pages = int.from_bytes(head[16:18]), int.from_bytes(head[28:32])
    # The largest page size does not fit its field, and is written as 1.
    contents.cut_short |= size_of(path) < pages * (1 << 16 if page_size == 1 else page_size)
    try:
        # `immutable` keeps SQLite from writing anything beside the file.
        address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
        database = sqlite3.connect(address, uri=True, check_same_thread=False)
    except sqlite3.OperationalError as error:
        raise NotRead(f"The file cannot be read: {error}.") from error
    with closing(database):
        yield SqliteFile(database, contents)


def has_unmerged_writes(path: Location) -> bool:
    """A recorder that is interrupted leaves its last messages in a file beside the database."""
    journal = path.parent / f"{path.name}-wal"
    return journal.is_file() and size_of(journal) > 0
