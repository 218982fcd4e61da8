"""Plain videos, an episode each, described by any `metadata.csv` among them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from episodes.formats.episode import Camera, Episode, Video, is_relative
from inputs.tables import Row, read_table

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")
TABLE = "metadata.csv"
OWN_COLUMNS = ("file_name", "task", "group")


def is_video(path: Path | PurePosixPath) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_videos(root: Path, videos: Sequence[Path], tables: Sequence[Path]) -> list[Episode]:
    """A video that a table lists is an episode even if it is absent, so that it is missed."""
    found = [video.relative_to(root).as_posix() for video in videos]
    rows = _described(root, tables, found)
    paths = sorted({*found, *rows})
    taken = Counter([*paths, *map(_stem, paths)])
    with_tasks = any("task" in row.cells for row in rows.values())
    return [
        _episode(
            root,
            path,
            name=_stem(path) if taken[_stem(path)] == 1 else path,
            cells=rows[path].cells if path in rows else {},
            with_tasks=with_tasks,
        )
        for path in paths
    ]


def _stem(path: str) -> str:
    return PurePosixPath(path).with_suffix("").as_posix()


def _described(root: Path, tables: Sequence[Path], found: Sequence[str]) -> dict[str, Row]:
    spellings = {_stem(path).lower(): path for path in found}
    spellings |= {path.lower(): path for path in found} | {path: path for path in found}
    rows: dict[str, Row] = {}
    for table in tables:
        for row in read_table(table, required=["file_name"]):
            name = row["file_name"].replace("\\", "/")
            if not name or not is_relative(name):
                raise row.error(f"file_name is {name!r}, but must be a path under this folder.")
            path = (table.parent / name).relative_to(root).as_posix()
            path = spellings.get(path) or spellings.get(path.lower()) or path
            if path not in spellings and not is_video(PurePosixPath(path)):
                raise row.error(f"file_name is {name!r}, which names no video.")
            if path in rows:
                raise row.error(f"{name!r} is already described on line {rows[path].line}.")
            rows[path] = row
    return rows


def _episode(
    root: Path, path: str, *, name: str, cells: dict[str, str], with_tasks: bool
) -> Episode:
    file = PurePosixPath(path)
    return Episode(
        root=root,
        name=name,
        aliases=[path, file.name, file.stem],
        instruction=cells.get("task", ""),
        expects_instruction=with_tasks,
        group=cells.get("group", ""),
        metadata={key: cell for key, cell in cells.items() if cell and key not in OWN_COLUMNS},
        cameras=[Camera(name="camera", source=Video(path=path))],
    )
