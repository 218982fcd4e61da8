"""Whether the videos in a folder are the cameras of one episode, or an episode each.

A folder of numbered pictures counts as a video.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal, get_args

import av

from episodes.formats.camera_names import for_judges, name_in_folder, names_a_camera
from episodes.formats.episode import Camera, Defect
from episodes.formats.frames import open_video
from episodes.formats.roles.names import is_outcome, words_of
from episodes.formats.sequences import times_s
from episodes.formats.sources import Numbered, Video
from inputs.locations import Location

Reading = Literal["cameras", "takes"]
READINGS: tuple[Reading, ...] = get_args(Reading)
HELP = (
    "Whether the videos in one folder are the cameras of an episode, or takes, an episode each. "
    "By default, as the project has them, or else as their names and lengths suggest."
)
MOST_CAMERAS = 16
# Cameras are started and stopped one after another.
SLACK_S, SLACK_SHARE = 0.25, 0.02
# So many folders' headers are read, spread over the dataset.
SAMPLE = 40
# A camera that this share of the folders has is lost from the others.
USUAL_SHARE = 0.75
TAKE_WORDS = {"take", "episode", "ep", "demo", "trial", "rollout", "run", "attempt", "seed", "traj"}


@dataclass(frozen=True)
class Clip:
    """A video, or a folder of pictures, which may hold a series for each of several cameras."""

    path: str
    sources: Mapping[str, Video | Numbered]
    said: tuple[str, ...] = ()
    """Its task and group, if a table gives them."""

    @property
    def is_video(self) -> bool:
        return any(isinstance(source, Video) for source in self.sources.values())

    def cameras(self, name: str | None = None) -> list[Camera]:
        """Under the name that it has in its folder, or else as an episode of its own."""
        if len(self.sources) == 1:
            named = dict.fromkeys([name or "camera"], next(iter(self.sources.values())))
        else:
            shown, prefix = for_judges(self.sources), f"{name}/" if name else ""
            named = {prefix + shown[k]: one for k, one in self.sources.items()}
        return [Camera(name=k, source=v, is_depth="depth" in k.lower()) for k, v in named.items()]


@dataclass
class Held:
    """How a project has its clips: by their paths, and for new folders by their names."""

    paths: dict[str, Reading] = field(default_factory=dict)
    names: dict[str, Reading] = field(default_factory=dict)

    def add(self, cameras: Mapping[str, tuple[str, bool]]) -> None:
        """Takes one episode's cameras, each with its clip's path and whether that is a video."""
        names = {path: name_in_folder(path, is_video=video) for path, video in cameras.values()}
        shown = for_judges(names.values())
        for camera, (path, _) in cameras.items():
            name = names[path]
            if {name, shown[name]} & {camera, camera.partition("/")[0]}:
                self.paths[path] = self.names[name] = "cameras"
            elif camera == "camera":
                self.paths[path] = self.names[name] = "takes"

    def reading(self, clips: Mapping[str, Clip]) -> Reading | None:
        known = Counter(self.paths[one.path] for one in clips.values() if one.path in self.paths)
        for reading, _ in known.most_common(1):
            return reading
        alike = Counter(self.names[name] for name in clips if name in self.names)
        return next((one for one, count in alike.items() if 2 * count > len(clips)), None)


@dataclass(frozen=True)
class Choice:
    """What settles the reading, before names and lengths do."""

    given: Reading | None = None
    held: Callable[[Location], Held] = lambda _root: Held()


Folders = dict[str, dict[str, Clip]]


def camera_folders(
    root: Location, clips: Iterable[Clip], choice: Choice
) -> tuple[Folders, list[Defect]]:
    """The folders that are one episode each, with their clips by camera, and what was assumed."""
    if choice.given == "takes":
        return {}, []
    folders = _by_folder(clips)
    if choice.given:
        return _completed(folders), []
    folders = {name: own for name, own in folders.items() if len(own) <= MOST_CAMERAS}
    held = choice.held(root) if folders else Held()
    kept = {name: reading for name, own in folders.items() if (reading := held.reading(own))}
    new = {name: own for name, own in folders.items() if name not in kept}
    doubtful = _doubtful(new)
    guessed = _like(doubtful, new) if _are_cameras(root, list(doubtful.values())) else {}
    as_before = {name: folders[name] for name in kept if kept[name] == "cameras"}
    takes = _doubtful({name: folders[name] for name in kept if kept[name] == "takes"})
    before = "The project already has such videos in that way."
    notes = [
        _assumed(guessed, "cameras", "Their names and equal lengths suggest so."),
        _assumed(as_before, "cameras", before),
        _assumed({} if guessed else doubtful, "takes", "Their names or lengths suggest so."),
        _assumed(takes, "takes", before),
    ]
    return _completed(guessed | as_before), [note for note in notes if note]


def _by_folder(clips: Iterable[Clip]) -> Folders:
    folders: Folders = defaultdict(dict)
    for clip in sorted(clips, key=lambda clip: clip.path):
        if clip.path != ".":
            file, name = PurePosixPath(clip.path), name_in_folder(clip.path, is_video=clip.is_video)
            own = folders[file.parent.as_posix()]
            own[file.name if name in own else name] = clip
    return folders


def _doubtful(folders: Folders) -> Folders:
    """Those whose names recur in other folders, or all speak of cameras."""
    several = {name: own for name, own in folders.items() if len(own) > 1}
    uses = Counter(name for own in several.values() for name in own)
    return {
        folder: own
        for folder, own in several.items()
        if 2 * sum(uses[name] > 1 for name in own) > len(own)
        or (all(map(names_a_camera, own)) and (folder != "." or not _first(own).is_video))
    }


def _first(clips: Mapping[str, Clip]) -> Clip:
    return next(iter(clips.values()))


def _are_cameras(root: Location, folders: Sequence[Mapping[str, Clip]]) -> bool:
    folders = [own for own in folders if not _are_takes(own)]
    sample = folders[:: len(folders) // SAMPLE + 1]
    lengths = [[s for clip in own.values() if (s := _length_s(root, clip))] for own in sample]
    lengths = [own for own in lengths if len(own) > 1]
    if 2 * sum(map(_agree, lengths)) <= len(lengths):
        return False
    # Takes that all run to a time limit agree as well, and then only their names can tell.
    is_limit = _agree([length for own in lengths for length in own])
    return not is_limit or all(names_a_camera(name) for own in sample for name in own)


def _are_takes(clips: Mapping[str, Clip]) -> bool:
    said = zip(*(clip.said for clip in clips.values() if clip.said), strict=True)
    return any(len({*cells} - {""}) > 1 for cells in said) or any(
        is_outcome(name) or words_of(name) & TAKE_WORDS for name in clips
    )


def _agree(lengths_s: Sequence[float]) -> bool:
    return max(lengths_s) - min(lengths_s) <= max(SLACK_S, SLACK_SHARE * max(lengths_s))


def _length_s(root: Location, clip: Clip) -> float | None:
    source = next(iter(clip.sources.values()))
    if isinstance(source, Numbered):
        return float(times_s(source)[-1])
    with suppress(av.FFmpegError, OSError):
        if (path := root / source.path).is_file():
            with open_video(path) as file:
                return file.duration / av.time_base if file.duration else None
    return None


def _like(examples: Folders, folders: Folders) -> Folders:
    """Also those that have lost all cameras but one."""
    names = {name for own in examples.values() if not _are_takes(own) for name in own}
    return {
        folder: own
        for folder, own in folders.items()
        if 2 * len(own.keys() & names) > len(own) and not _are_takes(own)
    }


def _completed(folders: Folders) -> Folders:
    """With the videos that a folder lacks though nearly all others have them, to be flagged."""
    rigs = Counter(tuple(own) for own in folders.values())
    for rig, count in rigs.most_common(1):
        if count < USUAL_SHARE * len(folders):
            break
        model = next(own for own in folders.values() if tuple(own) == rig)
        for folder, own in folders.items():
            if own.keys() < model.keys() and all(clip.is_video for clip in model.values()):
                folders[folder] = {k: own.get(k) or _lost(folder, model[k]) for k in model}
    return folders


def _lost(folder: str, like: Clip) -> Clip:
    file = PurePosixPath(like.path)
    name = file.name
    if re.match(rf"{re.escape(file.parent.name)}[_. -]+[^.]+\.", name):
        name = PurePosixPath(folder).name + name.removeprefix(file.parent.name)
    path = PurePosixPath(folder, name).as_posix()
    return Clip(path, {"camera": Video(path=path)})


def _assumed(folders: Folders, reading: Reading, why: str) -> Defect | None:
    if not folders:
        return None
    names = list(dict.fromkeys(name for own in folders.values() for name in own))[:MOST_CAMERAS]
    where = f"{len(folders):,} folders" if len(folders) > 1 else "one folder"
    what, other = "are read as takes, an episode each", "cameras"
    if reading == "cameras":
        what, other = (
            f"are read as the cameras of one episode a folder: {', '.join(names)}",
            "takes",
        )
    return Defect(
        level="note",
        message=f"The videos in {where} {what}. {why} If they are {other}, say so with "
        f"--videos {other}, or under Optional when you add the dataset.",
        expected="Folders that hold either the cameras of one episode, or several takes.",
        remedy="If the reading is right, nothing needs doing.",
    )
