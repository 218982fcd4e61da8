"""Edits to the LeRobot v2.1 copy of one take: to its version, its tables and its statistics."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from planting.take import Floats

Table = list[dict[str, Any]]
Stats = dict[str, list[float]]

ROWS = "data/chunk-000/file-000.parquet"
LISTING = "meta/episodes/chunk-000/file-000.parquet"
V2_ROWS = "data/chunk-000/episode_000000.parquet"
PLACES = ("v2.0", "v2.1", "v3.0", "v3.0 columns")


def to_v3(folder: Path) -> None:
    info = json.loads((folder / "meta/info.json").read_text())
    entry, task = (_take_json(folder / f"meta/{name}.jsonl") for name in ("episodes", "tasks"))
    entry |= {"data/chunk_index": 0, "data/file_index": 0}
    entry |= {"dataset_from_index": 0, "dataset_to_index": entry["length"]}
    (folder / V2_ROWS).rename(folder / ROWS)
    for video in sorted(folder.glob("videos/chunk-000/*/*.mp4")):
        place = f"videos/{video.parent.name}"
        (folder / place / "chunk-000").mkdir(parents=True)
        video.rename(folder / place / "chunk-000/file-000.mp4")
        entry |= {f"{place}/chunk_index": 0, f"{place}/file_index": 0}
        entry[f"{place}/from_timestamp"] = 0.0
        entry[f"{place}/to_timestamp"] = entry["length"] / info["fps"]
    shutil.rmtree(folder / "videos/chunk-000")
    (folder / LISTING).parent.mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist([entry]), folder / LISTING)
    pq.write_table(pa.Table.from_pylist([task]), folder / "meta/tasks.parquet")
    _declare(
        folder,
        codebase_version="v3.0",
        data_path="data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
        video_path="videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
    )


def edit(file: str, change: Callable[[Table], Table], folder: Path) -> None:
    rows = pq.read_table(folder / file).to_pylist()
    pq.write_table(pa.Table.from_pylist(change(rows)), folder / file)


def add(file: str, amounts: dict[str, float], folder: Path) -> None:
    """Add to these columns in every row."""

    def change(rows: Table) -> Table:
        return [row | {key: row[key] + amount for key, amount in amounts.items()} for row in rows]

    edit(file, change, folder)


def stats_of(rows: Floats) -> Stats:
    found = {key: getattr(rows, key)(axis=0).tolist() for key in ("min", "max", "mean", "std")}
    return found | {"count": [len(rows)]}


def write_stats(place: str, stats: dict[str, Stats], folder: Path) -> None:
    """Where one of `PLACES` keeps them."""
    if place.startswith("v3.0"):
        to_v3(folder)
    match place:
        case "v2.0":
            _declare(folder, codebase_version="v2.0")
            uncounted = {n: {k: own[k] for k in own if k != "count"} for n, own in stats.items()}
            (folder / "meta/stats.json").write_text(json.dumps(uncounted))
        case "v2.1":
            line = json.dumps({"episode_index": 0, "stats": stats})
            (folder / "meta/episodes_stats.jsonl").write_text(f"{line}\n")
        case "v3.0":
            (folder / "meta/stats.json").write_text(json.dumps(stats))
        case _:
            flat = {f"stats/{n}/{key}": own[key] for n, own in stats.items() for key in own}
            edit(LISTING, lambda rows: [row | flat for row in rows], folder)


def _declare(folder: Path, **fields: str) -> None:
    path = folder / "meta/info.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def _take_json(path: Path) -> dict[str, Any]:
    content = json.loads(path.read_text())
    path.unlink()
    return content
