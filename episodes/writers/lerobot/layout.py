"""Where each version of the format keeps its rows, videos and lists."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from episodes.formats.lerobot.layout import V2_DATA, V2_VIDEO, V3_DATA, V3_VIDEO
from episodes.writers.lerobot.meta import Json, Meta
from episodes.writers.lerobot.rows import typed
from episodes.writers.staging import placed
from inputs.errors import BadInput

CHUNK = 1000
DATA_MB, VIDEO_MB = 100, 200


class V2Layout:
    """Version 2.1: a file for each episode."""

    def __init__(self, root: Path, meta: Meta) -> None:
        self.root, self.meta = root, meta
        self.entries: list[Json] = []
        self._schema: pa.Schema | None = None

    def video_path(self, key: str, episode: int) -> Path:
        return placed(self.root / V2_VIDEO.format(video_key=key, **_v2_place(episode)))

    def add(self, table: pa.Table, entry: Json, stats: Json) -> None:
        index = len(self.entries)
        pq.write_table(self._alike(table), placed(self.root / V2_DATA.format(**_v2_place(index))))
        self.entries.append({"episode_index": index, **entry})
        self._append("episodes_stats", [{"episode_index": index, "stats": stats}])

    def finish(self) -> None:
        count, tasks = len(self.entries), self.meta.plan.tasks
        self._append("episodes", self.entries)
        self._append("tasks", ({"task_index": n, "task": task} for task, n in tasks.items()))
        if subtasks := self.meta.plan.subtasks.items():
            self._append("subtasks", ({"subtask_index": n, "subtask": one} for one, n in subtasks))
        totals = {
            "total_videos": count * len(self.meta.videos),
            "total_chunks": ceil(count / CHUNK),
        }
        self._declare("v2.1", V2_DATA, V2_VIDEO, totals)

    def close(self) -> None:
        return

    def _alike(self, table: pa.Table) -> pa.Table:
        """In the first episode's order and types, which another source may not share."""
        self._schema = self._schema or table.schema.remove_metadata()
        try:
            if sorted(table.column_names) != sorted(self._schema.names):
                raise KeyError(*set(table.column_names) ^ set(self._schema.names))
            columns = [typed(table[field.name], field.type) for field in self._schema]
            return pa.table(columns, schema=self._schema)
        except (KeyError, pa.ArrowException) as error:
            raise BadInput(f"These episodes' columns differ: {error}.") from error

    def _append(self, name: str, lines: Iterable[Json]) -> None:
        with placed(self.root / f"meta/{name}.jsonl").open("a", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(line, default=str)}\n" for line in lines)

    def _declare(self, version: str, data: str, video: str, more: Json) -> None:
        layout = {"codebase_version": version, "chunks_size": CHUNK, "data_path": data}
        layout["video_path"] = video if self.meta.videos else None
        info = self.meta.info(len(self.entries)) | layout | more
        for name, content in (("stats", self.meta.stats()), ("info", info)):
            placed(self.root / f"meta/{name}.json").write_text(json.dumps(content, indent=2))


class V3Layout(V2Layout):
    """Version 3.0. Episodes share data files, and each keeps a video of its own, unencoded."""

    def __init__(self, root: Path, meta: Meta) -> None:
        super().__init__(root, meta)
        self._writer: pq.ParquetWriter | None = None
        self._file, self._bytes = -1, 0

    def video_path(self, key: str, episode: int) -> Path:
        return placed(self.root / V3_VIDEO.format(video_key=key, **_v3_place(episode)))

    def add(self, table: pa.Table, entry: Json, stats: Json) -> None:
        index, table = len(self.entries), self._alike(table)
        if self._writer is None or self._bytes + table.nbytes > DATA_MB << 20:
            self.close()
            self._file, self._bytes = self._file + 1, 0
            path = placed(self.root / V3_DATA.format(**_v3_place(self._file)))
            self._writer = pq.ParquetWriter(path, table.schema)
        self._writer.write_table(table)
        self._bytes += table.nbytes
        video = _v3_place(index) | {
            "from_timestamp": 0.0,
            "to_timestamp": len(table) / self.meta.fps,
        }
        self.entries.append(
            {
                "episode_index": index,
                **entry,
                **_under("data", _v3_place(self._file)),
                "dataset_from_index": self.meta.frames - len(table),
                "dataset_to_index": self.meta.frames,
                **_under("videos", dict.fromkeys(self.meta.videos, video)),
                **_under("stats", stats),
                **_under("meta/episodes", _v3_place(0)),
            }
        )

    def finish(self) -> None:
        self.close()
        names = dict.fromkeys(name for entry in self.entries for name in entry)
        listing = {name: _column([entry.get(name) for entry in self.entries]) for name in names}
        path = placed(self.root / "meta/episodes/chunk-000/file-000.parquet")
        pq.write_table(pa.table(listing), path)
        _write_texts(self.root, "task", self.meta.plan.tasks)
        if self.meta.plan.subtasks:
            _write_texts(self.root, "subtask", self.meta.plan.subtasks)
        sizes = {"data_files_size_in_mb": DATA_MB, "video_files_size_in_mb": VIDEO_MB}
        self._declare("v3.0", V3_DATA, V3_VIDEO, sizes)

    def close(self) -> None:
        if self._writer:
            self._writer.close()


@contextmanager
def open_layout(root: Path, meta: Meta) -> Iterator[V2Layout]:
    layout = (V3Layout if meta.shares_files else V2Layout)(root, meta)
    try:
        yield layout
        layout.finish()
    finally:
        layout.close()


def _write_texts(root: Path, name: str, indexes: dict[str, int]) -> None:
    """So that pandas reads the text back as the index, where the official loader looks for it."""
    types = ((f"{name}_index", "int64", "int64"), (name, "unicode", "object"))
    columns = [
        {"name": key, "field_name": key, "pandas_type": kind, "numpy_type": dtype, "metadata": None}
        for key, kind, dtype in types
    ]
    pandas = json.dumps({"index_columns": [name], "column_indexes": [], "columns": columns})
    table = pa.table({f"{name}_index": list(indexes.values()), name: list(indexes)})
    path = root / f"meta/{name}s.parquet"
    pq.write_table(table.replace_schema_metadata({"pandas": pandas}), path)


def _v2_place(episode: int) -> Json:
    return {"episode_chunk": episode // CHUNK, "episode_index": episode}


def _v3_place(file: int) -> Json:
    return {"chunk_index": file // CHUNK, "file_index": file % CHUNK}


def _under(prefix: str, fields: Json) -> Json:
    flat: Json = {}
    for name, value in fields.items():
        key = f"{prefix}/{name}"
        flat |= _under(key, value) if isinstance(value, dict) else {key: value}
    return flat


def _column(values: list[Any]) -> pa.Array:
    """A field that one source gives as a number and another as text becomes text."""
    if len({type(value) for value in values if value is not None}) > 1:
        values = [None if value is None else str(value) for value in values]
    return pa.array(values)
