"""A manifest as episodes."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from episodes.formats.episode import (
    Camera,
    Caption,
    Column,
    Convention,
    Dataset,
    Episode,
    Intrinsics,
    Log,
    PipelineFlag,
    Track,
)
from episodes.formats.errors import Unreadable, reading
from episodes.formats.manifest.nested import read_words
from episodes.formats.manifest.patterns import expanded
from episodes.formats.manifest.samples import told_apart
from episodes.formats.manifest.schema import (
    CameraEntry,
    EpisodeEntry,
    Manifest,
    SignalEntry,
    storable,
)
from episodes.formats.manifest.sheet import read_sheet
from episodes.formats.places import OUTSIDE, Place
from episodes.formats.roles import is_outcome, role_of
from episodes.formats.roles.channels import ALL
from episodes.formats.roles.overrides import WORDS, meaning_of, with_roles
from episodes.formats.sources import Nowhere, Samples, Video, Window
from inputs.documents import Document
from inputs.errors import BadInput
from inputs.locations import Location
from inputs.text import read_text

NAMES = ("keepset.yaml", "keepset.yml", "keepset.json", "manifest.csv")
JSON_LIMIT_MB = 200


def is_manifest(path: Location) -> bool:
    return path.name.lower() in NAMES


def find_manifest(folder: Location) -> Location | None:
    try:
        files = [path for path in folder.iterdir() if is_manifest(path)]
    except OSError:
        return None
    return min(files, key=lambda file: NAMES.index(file.name.lower()), default=None)


def read_manifest(root: Location, path: Location) -> Dataset:
    place = Place(root, path.parent)
    if not place.holds(place.relative(path.name)) or not path.is_file():
        raise BadInput(f"{path} is not a file in that folder.")
    entries = expanded(_parse(path).episodes, path)
    with_tasks = any(entry.task is not None or entry.task_from for entry in entries)
    episodes = [_episode(place, entry, with_tasks=with_tasks) for entry in entries]
    return Dataset(root, list(told_apart(episodes)))


def _parse(path: Location) -> Manifest:
    match path.suffix.lower():
        case ".csv":
            return read_sheet(path)
        case ".json":
            return _json(path)
    return Document.read(path).validate(Manifest)


def _json(path: Location) -> Manifest:
    text = read_text(path, limit_mb=JSON_LIMIT_MB)
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {error.lineno}: not valid JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise BadInput(f"{path} is not valid JSON: {error}") from error
    if not isinstance(data, dict):
        raise BadInput(f'{path} should hold an object, as in {{"episodes": [...]}}.')
    try:
        return Manifest.model_validate(data)
    except ValidationError:
        # The parser that knows lines is a hundred times slower, so it only explains errors.
        try:
            lines = YAML().load(text.expandtabs(1))
        except (YAMLError, RecursionError):
            lines = CommentedMap()
        return Document(str(path), lines).validate(Manifest, data)


def _episode(place: Place, entry: EpisodeEntry, *, with_tasks: bool) -> Episode:
    cameras = [_camera(place, camera, entry.fps) for camera in entry.cameras]
    files = [camera.file for camera in entry.cameras]
    return Episode(
        root=place.root,
        name=place.relative(entry.name),
        aliases=[entry.name, *files, *(Path(file).name for file in files)],
        instruction=_task(place, entry),
        expects_instruction=with_tasks,
        group=entry.group,
        metadata=entry.metadata,
        cameras=cameras,
        logs=[
            _log(place, signal, entry.fps) for signal in entry.signals if not _tells_outcome(signal)
        ],
        captions=[Caption(**caption.model_dump()) for caption in entry.captions],
        flags=[PipelineFlag(**flag.model_dump()) for flag in entry.flags],
        fps=entry.fps if _in_step(entry) else None,
    )


def _task(place: Place, entry: EpisodeEntry) -> str:
    """An episode whose file gives none has `task`, or else is flagged for having no instruction."""
    text = ""
    if (said := entry.task_from) and place.holds(path := place.file(said.file)):
        file = place.root / path
        with suppress(Unreadable), reading(file, ValueError, RecursionError, kind="text"):
            text = read_words(file, said.key) if said.key else read_text(file, limit_mb=1)
    return storable(text) or entry.task or ""


def _tells_outcome(signal: SignalEntry) -> bool:
    return is_outcome(signal.name) and signal.role != "ik_failure"


def _in_step(entry: EpisodeEntry) -> bool:
    """Whether row i of every signal goes with frame i of every camera."""
    streams: list[CameraEntry | SignalEntry] = [*entry.cameras, *entry.signals]
    own_rates = any(stream.fps not in (None, entry.fps) or stream.start_s for stream in streams)
    return not own_rates and all(signal.time is None for signal in entry.signals)


def _camera(place: Place, entry: CameraEntry, fps: float | None) -> Camera:
    path, window = place.file(entry.file), None
    if entry.to_s is not None and (rate := entry.fps or fps):
        window = Window(start_s=entry.from_s or 0, end_s=entry.to_s, fps=rate)
    return Camera(
        name=entry.name,
        source=Video(path=path, window=window) if place.holds(path) else OUTSIDE,
        start_s=entry.start_s,
        is_depth="depth" in entry.name.lower() if entry.depth is None else entry.depth,
        mount=entry.mount,
        side=entry.side,
        intrinsics=entry.intrinsics and Intrinsics(**entry.intrinsics.model_dump()),
    )


def _log(place: Place, entry: SignalEntry, fps: float | None) -> Log:
    path = place.file(entry.file)
    source: Samples | Nowhere = OUTSIDE
    if place.holds(path):
        source = Samples(
            path=path,
            origin=entry.time_origin,
            **entry.model_dump(include={"key", "columns", "rows", "time", "time_unit", "start_s"}),
        )
    rate = entry.fps or (fps if entry.time is None else None)
    return Log(name=entry.name, source=source, columns=[_column(entry)], fps=rate)


def _column(entry: SignalEntry) -> Column:
    convention = entry.model_dump(include=set(Convention.model_fields), exclude_none=True)
    column = Column(
        name=entry.name,
        role="track" if entry.track else role_of(f"{entry.name} {entry.key or ''}"),
        channels=entry.names,
        side=entry.side,
        track=entry.track and Track(**entry.track.model_dump()),
        of=entry.of,
        convention=Convention(**convention) if convention else None,
    )
    said = dict.fromkeys(entry.grippers, WORDS["gripper"])
    if entry.role and (meaning := meaning_of(entry.role)):
        said[ALL] = meaning
    return with_roles(column, said)
