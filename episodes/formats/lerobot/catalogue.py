"""The dataset's own lists of episodes and tasks, read as far as they can be."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from episodes.formats.episode import Defect
from episodes.formats.errors import Missing, NotRead, Unreadable, reading
from episodes.formats.lerobot.layout import Layout
from episodes.formats.parquet import open_parquet
from inputs.errors import BadInput
from inputs.text import read_text

LIMIT_MB = 500
LARGEST = 2**31
POINTERS = re.compile(r"(videos|data|meta|stats)[/_]|dataset_(from|to)_index|episode_index$")


@dataclass(frozen=True)
class Entry:
    """One line of a list. Writers disagree on types, so each field is read with suspicion."""

    fields: dict[str, Any] = field(default_factory=dict)

    def number(self, key: str) -> float | None:
        value: Any = self.fields.get(key, self.fields.get(key.replace("/", "_")))
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            return None
        return number if math.isfinite(number) and 0 <= number < LARGEST else None

    def integer(self, key: str) -> int | None:
        number = self.number(key)
        return None if number is None else round(number)

    def texts(self, key: str) -> list[str]:
        value = self.fields.get(key)
        values = value if isinstance(value, list) else [value]
        return [_storable(text) for text in values if isinstance(text, str)]

    def extras(self) -> dict[str, str]:
        """The fields that the dataset's makers added."""
        return {
            _storable(key): _storable(str(value))
            for key, value in self.fields.items()
            if isinstance(value, str | int | float)
            and key not in ("length", "tasks")
            and not POINTERS.match(key)
        }


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "")


class Catalogue:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.defects: list[Defect] = []
        self.episodes: dict[int, Entry] = {}
        for file, entry in self._entries("meta/episodes.jsonl", "meta/episodes/**/*.parquet"):
            index = entry.integer("episode_index")
            if index is None:
                self._broken(file, "An entry has no episode_index.")
            elif index in self.episodes:
                self._broken(file, f"Episode {index} is listed twice; the first entry is used.")
            else:
                self.episodes[index] = entry
        self.tasks = dict(self._texts("task"))
        has_subtasks = "subtask_index" in layout.info.features
        self.subtasks = dict(self._texts("subtask")) if has_subtasks else {}

    def _texts(self, kind: str) -> Iterator[tuple[int, str]]:
        for _, entry in self._entries(f"meta/{kind}s.jsonl", f"meta/{kind}s.parquet"):
            index = entry.integer(f"{kind}_index")
            texts = entry.texts(kind) or entry.texts("__index_level_0__")
            if index is not None and texts:
                yield index, texts[0]

    def _entries(self, lines: str, tables: str) -> Iterator[tuple[str, Entry]]:
        jsonl, parquet = self._layout.files(lines), self._layout.files(tables)
        # A converted dataset may still hold the other version's lists.
        files = (parquet or jsonl) if self._layout.info.shares_files else (jsonl or parquet)
        for file in files:
            try:
                for fields in self._lines(file) if file in jsonl else self._rows(file):
                    yield file, Entry(fields)
            except NotRead as error:
                raise type(error)(f"{file}: {error}") from error
            except (Unreadable, BadInput) as error:
                self._broken(file, str(error))

    def _lines(self, file: str) -> Iterator[dict[str, Any]]:
        text = ""
        with suppress(Missing), reading(self._layout.root / file, kind="text"):
            text = read_text(self._layout.root / file, limit_mb=LIMIT_MB)
        for number, line in enumerate(text.split("\n"), start=1):
            try:
                fields = json.loads(line)
            except (ValueError, RecursionError):
                fields = None
            if isinstance(fields, dict):
                yield fields
            elif line.strip():
                self._broken(file, f"Line {number} is not a JSON object.")

    def _rows(self, file: str) -> Iterator[dict[str, Any]]:
        with open_parquet(self._layout.root / file) as table:
            columns = [name for name in table.schema_arrow.names if not name.startswith("stats/")]
            yield from table.read(columns, use_threads=False).to_pylist()

    def _broken(self, file: str, message: str) -> None:
        self.defects.append(
            Defect(
                check="unreadable",
                message=message,
                expected="A list with one sound entry for each episode or task.",
                remedy="Restore the file, or write the metadata again.",
                file=file,
            )
        )
