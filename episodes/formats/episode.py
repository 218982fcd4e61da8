"""What every reader produces. Episodes are stored as JSON, so a new field needs a default."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    PositiveInt,
)

from episodes.formats.sources import (
    Arrays,
    Chunks,
    Images,
    Nowhere,
    Numbered,
    Part,
    Record,
    Rows,
    Samples,
    Stack,
    Topic,
    Video,
)
from episodes.formats.stored import Stored
from inputs.locations import Location, locate
from rubrics.check_ids import CheckId

Role = Literal["state", "action", "track", "confidence", "pose", "mask_area", "ik_failure", "other"]
Mount = Literal["fixed", "head", "wrist"]
Side = Literal["left", "right"]
SkeletonName = Literal["egodex", "mano", "mediapipe", "openxr"]
Axes = Literal["opencv", "opengl"]
Transform = Literal["camera_to_world", "world_to_camera"]
QuaternionOrder = Literal["xyzw", "wxyz"]
ChannelRole = Literal[Role, "gripper"]
# A signal in one of these roles is `of` another stream.
TIED_ROLES = ("confidence", "pose")


Root = Annotated[
    Location,
    PlainValidator(locate, json_schema_input_type=str),
    PlainSerializer(str, return_type=str, when_used="json"),
]


class Intrinsics(Stored):
    """A pinhole camera, in pixels."""

    fx: float = Field(gt=0)
    fy: float = Field(gt=0)
    cx: float
    cy: float
    size: tuple[PositiveInt, PositiveInt] | None = Field(
        default=None, description="The width and height that they are for, if not the video's"
    )


class Camera(Stored):
    name: str = Field(description="Judges see it, so it never derives from a file's name")
    source: Video | Numbered | Images | Topic | Stack | Record | Chunks | Nowhere = Field(
        discriminator="kind"
    )
    start_s: float = Field(default=0, description="When its first frame was taken")
    declared_codec: str | None = None
    is_depth: bool = False
    mount: Mount | None = None
    side: Side | None = Field(default=None, description="Which arm carries a wrist camera")
    intrinsics: Intrinsics | None = None


class Track(Stored):
    """How a row of a track is laid out: point after point, each of `dimensions` numbers."""

    kind: Literal["hand", "object"] = "hand"
    dimensions: Literal[2, 3] = 3
    units: Literal["world", "camera", "pixels", "normalised"] = "world"
    camera: str | None = Field(default=None, description="The picture in which it is seen")
    skeleton: SkeletonName | None = None
    is_pose: bool = Field(default=False, description="A row is one pose, and not points")


class Gathered(Stored):
    """A signal that is put together from several arrays, side by side."""

    keys: list[str]
    cells: tuple[int, ...] = Field(default=(), description="Of each row, flattened; all if none")


class Convention(Stored):
    """How a file gives poses, or points in a camera's axes. They are converted on reading."""

    axes: Axes = "opencv"
    transform: Transform = "camera_to_world"
    quaternion: QuaternionOrder | None = Field(default=None, description="None: as its names say")


class Column(Stored):
    name: str
    role: Role
    channels: list[str] = []
    grippers: list[int] | None = Field(
        default=None, description="The channels that open and close a hand; None if unknown"
    )
    channel_roles: dict[str, ChannelRole] = Field(
        default={}, description="What a person said of a channel, by name, position or `*` for all"
    )
    side: Side | None = None
    track: Track | None = None
    of: str | None = Field(default=None, description="A confidence's track, or a pose's camera")
    gathered: Gathered | None = None
    convention: Convention | None = None


class Caption(Stored):
    start_s: float
    end_s: float
    text: str


class PipelineFlag(Stored):
    """An interval that the pipeline which made the data doubts itself."""

    start_s: float
    end_s: float
    label: str
    stream: str | None = None


class Log(Stored):
    """Signals that share one clock."""

    name: str = "log"
    source: Rows | Samples | Topic | Arrays | Record | Chunks | Nowhere = Field(
        discriminator="kind"
    )
    columns: list[Column]
    fps: float | None = Field(default=None, description="None when only its timestamps tell")


class Defect(Stored):
    """What a reader found wrong in a dataset's description of itself. Only `file` names one."""

    check: CheckId = "index_mismatch"
    level: Literal["flag", "note"] = "flag"
    stream: str | None = None
    message: str
    expected: str
    remedy: str
    file: str | None = None


class Episode(Stored):
    """Where one attempt lies, and what its dataset declares about it. No pixels and no rows."""

    root: Root = Field(description="Absolute; every other path is relative to it")
    name: str
    aliases: list[str] = Field(default=[], description="Other names, each unique in the dataset")
    instruction: str = ""
    expects_instruction: bool = Field(default=False, description="The dataset has a place for one")
    group: str = ""
    metadata: dict[str, str] = {}
    cameras: list[Camera] = []
    logs: list[Log] = []
    captions: list[Caption] = []
    flags: list[PipelineFlag] = []
    fps: float | None = Field(default=None, description="Set when row i goes with frame i")
    length: int | None = Field(default=None, description="The declared number of rows")
    duration_s: float | None = Field(default=None, description="Declared, where rows are not")
    defects: list[Defect] = []
    not_read: str = Field(default="", description="Why it cannot be read whole, sound or not")

    def parts(self) -> list[Part]:
        """Every file that the episode declares, present or not."""
        streams: list[Camera | Log] = [*self.cameras, *self.logs]
        return list(dict.fromkeys(part for stream in streams for part in stream.source.parts()))


@dataclass(frozen=True)
class Dataset:
    root: Location
    episodes: list[Episode]
    defects: list[Defect] = field(default_factory=list)
    left_out: list[Defect] = field(default_factory=list)
    """Those of the defects that name what may hold episodes, and is not read."""
    members: dict[str, list[str]] = field(default_factory=dict)
    """The names of each dataset's episodes, by its folder. Files that stand alone count as one."""
