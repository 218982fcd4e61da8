"""Work in hand, on disk, so that a runner that is killed loses no answer."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from threading import Lock

from filelock import FileLock, Timeout

from evaluators.runner.folder import STATE, Folder
from evaluators.runner.protocol import Outcome
from inputs.errors import BadInput


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._lock = database, Lock()
        self._run("CREATE TABLE IF NOT EXISTS work (id TEXT PRIMARY KEY, outcome TEXT)")

    def hold(self, id: str) -> None:
        self._run("INSERT OR IGNORE INTO work VALUES (?, NULL)", id)

    def save(self, id: str, outcome: Outcome) -> None:
        self._run("REPLACE INTO work VALUES (?, ?)", id, outcome.model_dump_json())

    def forget(self, id: str) -> None:
        self._run("DELETE FROM work WHERE id = ?", id)

    def clear(self) -> None:
        self._run("DELETE FROM work")

    def unanswered(self) -> list[str]:
        return [id for id, _ in self._run("SELECT * FROM work WHERE outcome IS NULL")]

    def answered(self) -> dict[str, Outcome]:
        rows = self._run("SELECT * FROM work WHERE outcome IS NOT NULL")
        return {id: Outcome.model_validate_json(outcome) for id, outcome in rows}

    def _run(self, statement: str, *values: str) -> list[tuple[str, str]]:
        with self._lock, self._database:
            return self._database.execute(statement, values).fetchall()


@contextmanager
def open_journal(folder: Folder, *about: object) -> Iterator[Journal]:
    """The journal of this exact evaluator on one job, which no other runner may have meanwhile."""
    name = hashlib.sha256(json.dumps([folder.digest, about]).encode()).hexdigest()[:16]
    state = folder.path / STATE
    with ExitStack() as stack:
        try:
            state.mkdir(exist_ok=True)
            (state / ".gitignore").write_text("*\n")
            stack.enter_context(FileLock(state / f"{name}.lock", blocking=False))
            database = sqlite3.connect(state / f"{name}.sqlite3", check_same_thread=False)
            journal = Journal(stack.enter_context(closing(database)))
        except Timeout:
            raise BadInput(
                f"Another runner is doing this in {folder.path}. For more at once, use --jobs."
            ) from None
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"Cannot keep the runner's state in {state}: {error}.") from error
        yield journal
