"""Videos, MCAP and HDF5 files that stand alone, described by any `metadata.csv` among them."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from episodes.formats.episode import Camera, Dataset, Defect, Episode, Video, is_relative
from episodes.formats.errors import NoEpisode
from episodes.formats.pairs import find_pairs
from inputs.locations import Location, relative
from inputs.tables import Row, read_table

VIDEOS = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")
HDF5 = (".hdf5", ".h5")
SUFFIXES = (*VIDEOS, ".mcap", *HDF5)
TABLE = "metadata.csv"
OWN_COLUMNS = ("file_name", "task", "group")


def is_video(path: PurePosixPath) -> bool:
    return path.suffix.lower() in VIDEOS


def is_recording(path: Location | PurePosixPath) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_files(
    root: Location,
    files: Sequence[Location],
    tables: Sequence[Location],
    *,
    only_these: bool = False,
) -> Dataset:
    """An episode for each file, and for each absent one that a table lists, to be flagged."""
    found = [relative(file, root) for file in files]
    rows = _described(root, tables, found)
    if not only_these:
        _ensure_placed(rows, found)
    paths = sorted(found if only_these else {*found, *rows})
    pairs = find_pairs(root, paths, _beside(root) if only_these else ())
    paths = sorted({*paths, *pairs} - set(pairs.values()))
    taken = Counter([*paths, *map(_stem, paths)])
    with_tasks = any("task" in row.cells for row in rows.values())
    dataset = Dataset(root, [])
    for path in paths:
        name = _stem(path) if taken[_stem(path)] == 1 else path
        blank = _blank(root, path, name, _cells(rows, path, pairs.get(path)), with_tasks)
        try:
            dataset.episodes.extend(_read(blank, path, pairs.get(path)))
        except NoEpisode as error:
            dataset.defects.append(_no_episode(path, str(error)))
    return dataset


def _beside(root: Location) -> list[str]:
    """A file that is given alone may have its other half beside it."""
    try:
        return [file.name for file in root.iterdir() if not file.name.startswith(".")]
    except OSError:
        return []


def _cells(rows: dict[str, Row], *paths: str | None) -> dict[str, str]:
    """What the tables say of a recording, under the name of any of its files."""
    cells: dict[str, str] = {}
    for row in (rows[path] for path in paths if path in rows):
        for column, cell in row.cells.items():
            if cell and column != "file_name" and cells.setdefault(column, cell) != cell:
                other = f"{cells[column]!r} for the recording's other file"
                raise row.error(f"{column} is {cell!r}, but {other}.")
    return cells


def _read(blank: Episode, path: str, video: str | None) -> list[Episode]:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix == ".mcap":
        from episodes.formats.mcap import read_mcap

        return read_mcap(blank, path)
    if suffix in HDF5:
        from episodes.formats.hdf5 import read_hdf5

        return read_hdf5(blank, path, video)
    return [blank.model_copy(update={"cameras": [Camera(name="camera", source=Video(path=path))]})]


def _no_episode(path: str, contents: str) -> Defect:
    return Defect(
        check="missing_stream",
        level="note",
        message=f"The file is no episode: it has {contents}",
        expected="A camera, or a robot's state or actions.",
        remedy="Record those too, or move the file out of the folder.",
        file=path,
    )


def _stem(path: str) -> str:
    return PurePosixPath(path).with_suffix("").as_posix()


def _described(root: Location, tables: Sequence[Location], found: Sequence[str]) -> dict[str, Row]:
    spellings = {_loosely(_stem(path)): path for path in found}
    spellings |= {_loosely(path): path for path in found} | {path: path for path in found}
    rows: dict[str, Row] = {}
    for table in tables:
        for row in read_table(table, required=["file_name"]):
            name = row["file_name"].replace("\\", "/")
            if not name or not is_relative(name):
                raise row.error(f"file_name is {name!r}, but must be a path under this folder.")
            path = relative(table.parent / name, root)
            path = spellings.get(path) or spellings.get(_loosely(path)) or path
            if path not in spellings and not is_recording(PurePosixPath(path)):
                raise row.error(f"file_name is {name!r}, which names no video or log.")
            if path in rows:
                raise row.error(f"{name!r} is already described on line {rows[path].line}.")
            rows[path] = row
    return rows


def _loosely(path: str) -> str:
    """macOS writes names in another Unicode form than people type them in."""
    return unicodedata.normalize("NFC", path).lower()


def _ensure_placed(rows: dict[str, Row], found: Sequence[str]) -> None:
    """A listed file that lies in another folder is a wrong path, and no lost recording."""
    unlisted = {_loosely(PurePosixPath(path).name): path for path in found if path not in rows}
    for path in sorted(rows.keys() - set(found)):
        other = unlisted.get(_loosely(PurePosixPath(path).name))
        folders = PurePosixPath(path).parent, PurePosixPath(other or "").parent
        # Each session's folder may have a file of this name, and they lie side by side.
        if other and len(folders[0].parts) != len(folders[1].parts):
            raise rows[path].error(f"{path} is absent, but {other} is there. Correct file_name.")


def _blank(
    root: Location, path: str, name: str, cells: dict[str, str], with_tasks: bool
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
    )
