"""The fields of a manifest, as docs/reference/manifest.md lists them."""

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
    model_validator,
)

from episodes.formats.episode import Mount, Side, TimeUnit, Track, is_relative
from episodes.formats.files import VIDEOS
from episodes.formats.roles.overrides import WORDS, meaning_of
from inputs.documents import FieldError
from inputs.errors import suggestion

TABLES = (".csv", ".tsv", ".parquet")
SIGNAL_SUFFIXES = (*TABLES, ".json", ".jsonl", ".npy")
LONGEST_S = 1e7


def _text(value: Any) -> Any:
    """YAML reads `007` as a number and `2026-01-05` as a date, where a name was meant."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | date):
        return str(value).zfill(getattr(value, "_width", None) or 0)
    return "" if value is None else value


def _storable(text: str) -> str:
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


Text = Annotated[str, BeforeValidator(_text), AfterValidator(_storable)]
Name = Annotated[Text, Field(min_length=1)]
File = Annotated[Name, AfterValidator(_path)]
Rate = Annotated[float, Field(ge=0.001, le=100_000)]
Seconds = Annotated[float, Field(ge=0, le=LONGEST_S)]
Lower = BeforeValidator(_word)


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class TrackEntry(Track):
    model_config = ConfigDict(extra="forbid")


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

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        self.expect(SIGNAL_SUFFIXES)
        if self.rows and self.rows[1] <= self.rows[0]:
            raise FieldError("must be the first row, then the one after the last.", "rows")
        if self.key and self.suffix == ".npy":
            raise FieldError("an npy file holds one array, and has no keys.", "key")
        if self.time_origin is not None and (self.time is None or self.start_s is not None):
            raise FieldError("goes with time, and not with start_s.", "time_origin")
        known = [name.lower() for name in self.names]
        for name in self.grippers:
            if known and not name.isdigit() and name.lower() not in known:
                hint = suggestion(name, self.names)
                raise FieldError(f"there is no channel {name!r}.{hint}", "grippers")
        return self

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


class EpisodeEntry(Entry):
    name: File
    task: Text | None = None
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
