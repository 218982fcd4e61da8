"""Videos, logs and HDF5 files that stand alone, described by any `metadata.csv` among them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from episodes.formats.bags import ENDING, STORAGES, Bags, find_bags, storage_of
from episodes.formats.camera_names import for_judges
from episodes.formats.episode import Camera, Dataset, Defect, Episode
from episodes.formats.errors import NoEpisode
from episodes.formats.folders import Choice, Clip, camera_folders
from episodes.formats.pairs import find_pairs
from episodes.formats.sequences import holes, is_dated
from episodes.formats.sources import Numbered, Video, is_relative
from inputs.locations import Location, relative
from inputs.tables import Row, read_table

VIDEOS = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")
HDF5 = (".hdf5", ".h5")
SUFFIXES = (*VIDEOS, *STORAGES, *HDF5)
TABLE = "metadata.csv"
OWN_COLUMNS = ("file_name", "task", "group")


def is_video(path: PurePosixPath) -> bool:
    return path.suffix.lower() in VIDEOS


def is_recording(path: Location | PurePosixPath) -> bool:
    return path.suffix.lower() in SUFFIXES or storage_of(path.name) is not None


def read_files(
    root: Location,
    files: Sequence[Location],
    tables: Sequence[Location],
    *,
    only_these: bool = False,
    pictures: Sequence[Clip] = (),
    choice: Choice | None = None,
) -> Dataset:
    """An episode for each file, and for each absent one that a table lists, to be flagged.

    The videos or `pictures` in one folder may instead make one episode together.
    """
    found = [relative(file, root) for file in files]
    bags = find_bags(root, found, only_these=only_these)
    rows = _described(root, tables, [*found, *(clip.path for clip in pictures)], bags)
    listed = [path for path in rows if is_recording(PurePosixPath(path))]
    if not only_these:
        _ensure_placed({path: rows[path] for path in listed}, found)
    paths = sorted(found if only_these else {*found, *listed})
    pairs = find_pairs(root, paths, _beside(root) if only_these else ())
    paths = sorted({*paths, *pairs, *bags.files} - {*pairs.values(), *bags.absorbed})
    clips = [*pictures, *(_clip(path) for path in paths if is_video(PurePosixPath(path)))]
    clips = [replace(clip, said=_said(rows, clip.path)) for clip in clips]
    folders, assumed = ({}, []) if only_these else camera_folders(root, clips, choice or Choice())
    grouped = {clip.path for own in folders.values() for clip in own.values()}
    _ensure_episodes(rows, {*listed, *folders, *(clip.path for clip in pictures)})
    paths = [path for path in paths if path not in grouped]
    alone = [clip for clip in pictures if clip.path not in grouped]
    names = _names(paths, bags, folders)
    with_tasks = any("task" in row.cells for row in rows.values())
    dataset = Dataset(root, [], [*bags.defects, *assumed])
    for path in paths:
        parts = bags.files.get(path, [path])
        cells = _cells(rows, *parts, pairs.get(path))
        blank = _blank(root, names[path], _aliases(path, bags), cells, with_tasks)
        try:
            dataset.episodes.extend(_read(blank, parts, pairs.get(path)))
        except NoEpisode as error:
            dataset.defects.append(_no_episode(path, str(error)))
    wholes: list[tuple[str, Mapping[str | None, Clip]]] = [(c.path, {None: c}) for c in alone]
    for folder, own in folders.items():
        shown = for_judges(own)
        wholes.append((folder, {shown[name]: clip for name, clip in own.items()}))
    for folder, cameras in sorted(wholes, key=lambda whole: whole[0]):
        dataset.episodes.append(_of_folder(root, folder, cameras, rows, with_tasks))
    return dataset


def _names(paths: list[str], bags: Bags, folders: Iterable[str]) -> dict[str, str]:
    """Each recording's name: its path, without the ending unless another has that name too."""
    short = {path: bags.name_of(path) or _stem(path) for path in paths}
    # A bag often lies beside what it was converted to, and leaves the short name to that.
    yielding = {p for p in paths if bags.name_of(p) or (storage_of(p) and not _is_mcap(p))}
    taken = Counter([*paths, *short.values(), *folders])
    yielded = Counter(short[path] for path in yielding) + Counter(yielding)
    return {
        path: name if taken[name] - (0 if path in yielding else yielded[name]) == 1 else path
        for path, name in short.items()
    }


def _aliases(path: str, bags: Bags) -> list[str]:
    file = PurePosixPath(path)
    own = [] if bags.name_of(path) else [path, file.name, _stem(file.name)]
    return [*own, *bags.aliases_of(path)]


def _is_mcap(path: str) -> bool:
    return path.lower().endswith(".mcap")


def _ensure_episodes(rows: dict[str, Row], known: set[str]) -> None:
    for path in sorted(rows.keys() - known):
        raise rows[path].error(f"{path} is a folder, but is not read as one episode.")


def _clip(path: str) -> Clip:
    return Clip(path, {"camera": Video(path=path)})


def _said(rows: dict[str, Row], path: str) -> tuple[str, ...]:
    return (rows[path]["task"], rows[path]["group"]) if path in rows else ()


def _of_folder(
    root: Location,
    folder: str,
    clips: Mapping[str | None, Clip],
    rows: dict[str, Row],
    with_tasks: bool,
) -> Episode:
    paths = [clip.path for clip in clips.values()]
    described = [rows[path] for path in dict.fromkeys([folder, *paths]) if path in rows]
    cells = _cells(rows, folder, *paths, strict=OWN_COLUMNS)
    cameras = [camera for name, clip in clips.items() for camera in clip.cameras(name)]
    fps = next((row.number("fps") for row in described if row["fps"]), None)
    for at, camera in enumerate(cameras):
        if isinstance(source := camera.source, Numbered) and not is_dated(source):
            if fps is None:
                cells["assumed_fps"] = f"{source.fps:g}"
            elif not 0.001 <= fps <= 100_000:
                raise described[0].error(f"fps is {fps:g}, but must be a rate above 0.")
            timed = source.model_copy(update={"fps": fps or source.fps})
            cameras[at] = camera.model_copy(update={"source": timed})
    name = root.name if folder == "." else folder
    aliases = [PurePosixPath(name).name, *paths, *(_stem(p) for p in paths if p != ".")]
    return _blank(root, name, aliases, cells, with_tasks).model_copy(
        update={"cameras": cameras, "defects": list(holes(cameras))}
    )


def _beside(root: Location) -> list[str]:
    """A file that is given alone may have its other half beside it."""
    try:
        return [file.name for file in root.iterdir() if not file.name.startswith(".")]
    except OSError:
        return []


def _cells(
    rows: dict[str, Row], *paths: str | None, strict: Sequence[str] | None = None
) -> dict[str, str]:
    """What the tables say of a recording, under the name of any of its files.

    Its files must agree in the `strict` columns, by default in all. Any other holds each value.
    """
    cells: dict[str, str] = {}
    for row in (rows[path] for path in paths if path in rows):
        for column, cell in row.cells.items():
            if cell and column != "file_name" and cells.setdefault(column, cell) != cell:
                if strict is not None and column not in strict:
                    cells[column] += f", {cell}"
                    continue
                other = f"{cells[column]!r} for the recording's other file"
                raise row.error(f"{column} is {cell!r}, but {other}.")
    return cells


def _read(blank: Episode, parts: list[str], video: str | None) -> list[Episode]:
    path = parts[0]
    if storage_of(path):
        from episodes.formats.topics import read_bag

        return read_bag(blank, parts)
    if PurePosixPath(path).suffix.lower() in HDF5:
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
    return (
        ENDING.sub("", path) if storage_of(path) else PurePosixPath(path).with_suffix("").as_posix()
    )


def _described(
    root: Location, tables: Sequence[Location], found: Sequence[str], bags: Bags
) -> dict[str, Row]:
    folders = {PurePosixPath(path).parent.as_posix() for path in found} - {"."}
    spellings = {_loosely(folder): folder for folder in folders}
    spellings |= _bag_folders(bags) | {_loosely(_stem(path)): path for path in found if path != "."}
    spellings |= {_loosely(path): path for path in found} | {path: path for path in found}
    rows: dict[str, Row] = {}
    for table in tables:
        for row in read_table(table, required=["file_name"]):
            name = row["file_name"].replace("\\", "/")
            if not name or not is_relative(name):
                raise row.error(f"file_name is {name!r}, but must be a path under this folder.")
            path = relative(table.parent / name, root)
            path = spellings.get(path) or spellings.get(_loosely(path)) or path
            if not (path in spellings or path in folders or is_recording(PurePosixPath(path))):
                raise row.error(f"file_name is {name!r}, which names no video or log.")
            if path in rows:
                raise row.error(f"{name!r} is already described on line {rows[path].line}.")
            rows[path] = row
    return rows


def _bag_folders(bags: Bags) -> dict[str, str]:
    """A table may name a ROS 2 bag by its folder, which then stands for its first file."""
    return {_loosely(PurePosixPath(path).parent.as_posix()): path for path in bags.files}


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
    root: Location, name: str, aliases: list[str], cells: dict[str, str], with_tasks: bool
) -> Episode:
    return Episode(
        root=root,
        name=name,
        aliases=aliases,
        instruction=cells.get("task", ""),
        expects_instruction=with_tasks,
        group=cells.get("group", ""),
        metadata={key: cell for key, cell in cells.items() if cell and key not in OWN_COLUMNS},
    )
