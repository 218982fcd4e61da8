"""The fields of a manifest, as docs/reference/manifest.md lists them."""

import re
from datetime import date
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    field_validator,
    model_validator,
)

from episodes.formats.episode import (
    TIED_ROLES,
    Axes,
    Intrinsics,
    Mount,
    QuaternionOrder,
    Side,
    Track,
    Transform,
)
from episodes.formats.files import HDF5, VIDEOS
from episodes.formats.roles.overrides import WORDS, meaning_of
from episodes.formats.sources import TimeUnit, is_relative
from inputs.documents import FieldError
from inputs.errors import suggestion

TABLES = (".csv", ".tsv", ".parquet")
KEYED = (".npz", *HDF5)
SIGNAL_SUFFIXES = (*TABLES, ".json", ".jsonl", ".npy", *KEYED)
LONGEST_S = 1e7


def _text(value: Any) -> Any:
    """YAML reads `007` as a number and `2026-01-05` as a date, where a name was meant."""
    if isinstance(value, dict) and list(value.values()) == [None]:
        raise ValueError("put it in quotes, since YAML takes braces for fields.")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | date):
        return str(value).zfill(getattr(value, "_width", None) or 0)
    return "" if value is None else value


def storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "").strip()


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _path(text: str) -> str:
    path = text.replace("\\", "/")
    if not is_relative(path) or path[1:3] == ":/":
        raise ValueError(f"{text!r} must be a path under the manifest's folder.")
    return PurePosixPath(path).as_posix()


def _role(word: str) -> str:
    if not ((meaning := meaning_of(word)) and meaning.role):
        choices = [each for each, known in WORDS.items() if known.role and not known.side]
        hint = suggestion(word, choices) or f" Choose from {', '.join(choices)}."
        raise ValueError(f"{word!r} is not a role for a signal.{hint}")
    return word


def _hint(name: str, choices: list[str]) -> str:
    return suggestion(name, choices) or f" The episode has {', '.join(choices) or 'none'}."


def _term(value: Any) -> Any:
    return re.sub(r"[\s-]+", "_", _word(value)) if isinstance(value, str) else value


def _lens(value: Any) -> Any:
    """Intrinsics as the matrix K, or as fx, fy, cx and cy, perhaps with a width and height."""
    if isinstance(value, dict) and "matrix" in value:
        rest = {key: each for key, each in value.items() if key != "matrix"}
        return _lens([value["matrix"]]) | rest
    if not isinstance(value, list):
        return value
    while any(isinstance(each, list) for each in value):
        value = [one for each in value for one in (each if isinstance(each, list) else [each])]
    match value:
        case [fx, fy, cx, cy]:
            return {"fx": fx, "fy": fy, "cx": cx, "cy": cy}
        case [fx, fy, cx, cy, width, height]:
            return {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "size": (width, height)}
        case [fx, 0, cx, 0, fy, cy, 0, 0, 1] | [fx, 0, 0, 0, fy, 0, cx, cy, 1]:
            return {"fx": fx, "fy": fy, "cx": cx, "cy": cy}
    raise ValueError("give fx, fy, cx and cy, or the 3 × 3 matrix of a camera with no skew.")


Text = Annotated[str, BeforeValidator(_text), AfterValidator(storable)]
Name = Annotated[Text, Field(min_length=1)]
File = Annotated[Name, AfterValidator(_path)]
Rate = Annotated[float, Field(ge=0.001, le=100_000)]
Seconds = Annotated[float, Field(ge=0, le=LONGEST_S)]
Lower = BeforeValidator(_word)


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class IntrinsicsEntry(Intrinsics):
    model_config = ConfigDict(extra="forbid")


class TrackEntry(Track):
    model_config = ConfigDict(extra="forbid")

    _in_lower_case = field_validator("kind", "units", "skeleton", mode="before")(_word)

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.skeleton and (self.kind != "hand" or self.is_pose):
            raise FieldError("goes with the points of a hand.", "skeleton")
        if self.is_pose and (self.dimensions != 3 or self.units not in ("world", "camera")):
            raise FieldError("a pose has 3 dimensions, in the world or the camera.", "is_pose")
        if self.units == "camera" and self.dimensions != 3:
            raise FieldError("points in a camera's axes have 3 dimensions.", "dimensions")
        return self


class StreamEntry(Entry):
    name: Name
    file: File
    side: Annotated[Side | None, Lower] = None
    fps: Rate | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.file).suffix.lower()

    def expect(self, suffixes: tuple[str, ...]) -> None:
        if self.suffix not in suffixes:
            raise FieldError(f"{self.file!r} must end in one of {', '.join(suffixes)}.", "file")


class CameraEntry(StreamEntry):
    mount: Annotated[Mount | None, Lower] = None
    depth: bool | None = None
    start_s: Seconds = 0
    from_s: Seconds | None = None
    to_s: Seconds | None = None
    intrinsics: Annotated[IntrinsicsEntry | None, BeforeValidator(_lens)] = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        self.expect(VIDEOS)
        if (self.from_s is None) != (self.to_s is None):
            raise FieldError("give both from_s and to_s, or neither.", "to_s")
        if self.to_s is not None and self.to_s <= (self.from_s or 0):
            raise FieldError("must be later than from_s.", "to_s")
        return self


class SignalEntry(StreamEntry):
    role: Annotated[Name, AfterValidator(_role)] | None = None
    key: Name | None = None
    columns: list[NonNegativeInt | str] = []
    rows: tuple[NonNegativeInt, NonNegativeInt] | None = None
    channels: list[Name] = []
    grippers: list[Name] = []
    time: NonNegativeInt | str | None = None
    time_unit: Annotated[TimeUnit | None, Lower] = None
    time_origin: float | None = None
    start_s: float | None = Field(default=None, ge=-LONGEST_S, le=LONGEST_S)
    track: TrackEntry | None = None
    of: Name | None = None
    axes: Annotated[Axes | None, Lower] = None
    transform: Annotated[Transform | None, BeforeValidator(_term)] = None
    quaternion: Annotated[QuaternionOrder | None, Lower] = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        self.expect(SIGNAL_SUFFIXES)
        if self.rows and self.rows[1] <= self.rows[0]:
            raise FieldError("must be the first row, then the one after the last.", "rows")
        if self.key and self.suffix == ".npy":
            raise FieldError("an npy file holds one array, and has no keys.", "key")
        if not self.key and self.suffix in KEYED:
            raise FieldError("must name one of the file's arrays.", "key")
        if self.time_origin is not None and (self.time is None or self.start_s is not None):
            raise FieldError("goes with time, and not with start_s.", "time_origin")
        known = [name.lower() for name in self.names]
        for name in self.grippers:
            if known and not name.isdigit() and name.lower() not in known:
                hint = suggestion(name, self.names)
                raise FieldError(f"there is no channel {name!r}.{hint}", "grippers")
        return self

    @property
    def said_role(self) -> str | None:
        meaning = meaning_of(self.role or "")
        return meaning.role if meaning else "track" if self.track else None

    def check_conventions(self, *place: str | int) -> None:
        is_camera, track = self.said_role == "pose", self.track
        if self.transform and not is_camera:
            raise FieldError("goes with a camera's pose.", *place, "transform")
        if self.axes and not (is_camera or (track and track.units == "camera")):
            cause = "goes with a camera's pose, or a track whose units are camera."
            raise FieldError(cause, *place, "axes")
        if self.quaternion and not (is_camera or (track and track.is_pose)):
            raise FieldError("goes with a pose.", *place, "quaternion")

    @property
    def names(self) -> list[str]:
        return self.channels or [name for name in self.columns if isinstance(name, str)]


class Interval(Entry):
    start_s: Seconds
    end_s: Seconds

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.end_s <= self.start_s:
            raise FieldError("must be later than start_s.", "end_s")
        return self


class CaptionEntry(Interval):
    text: Name


class FlagEntry(Interval):
    label: Name
    stream: Name | None = None


class TaskEntry(Entry):
    file: File
    key: Name | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.file.lower().endswith((".json", ".jsonl")) != bool(self.key):
            raise FieldError("is needed for JSON, and does not go with plain text.", "key")
        return self


class EpisodeEntry(Entry):
    name: File
    task: Text | None = None
    task_from: TaskEntry | None = None
    group: Text = ""
    metadata: dict[Name, Text] = {}
    fps: Rate | None = None
    cameras: list[CameraEntry] = []
    signals: list[SignalEntry] = []
    captions: list[CaptionEntry] = []
    flags: list[FlagEntry] = []

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not self.cameras and not self.signals:
            raise FieldError("an episode needs a camera or a signal.", "cameras")
        names: set[str] = set()
        for field, streams in (("cameras", self.cameras), ("signals", self.signals)):
            for index, stream in enumerate(streams):
                if stream.name in names:
                    raise FieldError(f"two streams are named {stream.name!r}.", field, index)
                names.add(stream.name)
        for index, camera in enumerate(self.cameras):
            if camera.to_s is not None and not (camera.fps or self.fps):
                raise FieldError("is needed to cut a video at a frame.", "cameras", index, "fps")
        for index, signal in enumerate(self.signals):
            self._check_signal(index, signal)
            self._tie(index, signal)
            signal.check_conventions("signals", index)
        for index, flag in enumerate(self.flags):
            if flag.stream and flag.stream not in names:
                cause = f"there is no stream {flag.stream!r}.{suggestion(flag.stream, names)}"
                raise FieldError(cause, "flags", index, "stream")
        return self

    def _check_signal(self, index: int, signal: SignalEntry) -> None:
        if signal.time is None and not (signal.fps or self.fps):
            raise FieldError("give its rate as fps, or its clock as time.", "signals", index, "fps")
        cameras = [camera.name for camera in self.cameras]
        if signal.track and (camera := signal.track.camera) and camera not in cameras:
            cause = f"there is no camera {camera!r}.{suggestion(camera, cameras)}"
            raise FieldError(cause, "signals", index, "track", "camera")
        if signal.track and signal.track.units == "camera" and cameras[1:] and not camera:
            cause = f"say in which camera's axes it lies: {', '.join(cameras)}."
            raise FieldError(cause, "signals", index, "track", "camera")

    def _tie(self, index: int, signal: SignalEntry) -> None:
        """Settle what a pose or a confidence is of. Its role or `of` may follow from the other."""
        cameras = [camera.name for camera in self.cameras]
        tracks = [one.name for one in self.signals if one.said_role == "track"]
        place = ("signals", index, "of")
        if signal.of and not signal.said_role:
            if signal.of not in cameras + tracks:
                hint = _hint(signal.of, cameras + tracks)
                raise FieldError(f"there is no camera or track {signal.of!r}.{hint}", *place)
            signal.role = "pose" if signal.of in cameras else "confidence"
        if (role := signal.said_role) not in TIED_ROLES:
            if signal.of:
                raise FieldError("goes with the role pose or confidence.", *place)
            return
        if signal.track:
            cause = f"does not go with the role {role}. An object's pose is a track with is_pose."
            raise FieldError(cause, "signals", index, "track")
        kind, choices = ("camera", cameras) if role == "pose" else ("track", tracks)
        if not signal.of and len(choices) != 1:
            among = f": {', '.join(choices)}" if choices else ", but the episode has none"
            raise FieldError(f"must name the {kind} whose {role} this is{among}.", *place)
        signal.of = signal.of or choices[0]
        if signal.of not in choices:
            hint = _hint(signal.of, choices)
            raise FieldError(f"there is no {kind} {signal.of!r}.{hint}", *place)
        if any(one.of == signal.of for one in self.signals[:index]):
            raise FieldError(f"{signal.of!r} already has a {role}.", *place)


class Manifest(Entry):
    episodes: list[EpisodeEntry] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names: set[str] = set()
        for index, episode in enumerate(self.episodes):
            if episode.name in names:
                cause = f"two episodes are named {episode.name!r}."
                raise FieldError(cause, "episodes", index, "name")
            names.add(episode.name)
        return self
