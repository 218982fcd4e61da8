"""What is written of one episode."""

from dataclasses import dataclass, field

from episodes.formats.episode import Caption, Episode

Span = tuple[float, float]


@dataclass(frozen=True)
class Piece:
    """An episode, as it is unless a field says otherwise. All times are the source's."""

    source: Episode
    # Only this stretch.
    span: Span | None = None
    # Stretches not to train on. Their frames stay, marked as masked.
    masks: tuple[Span, ...] = ()
    instruction: str | None = None
    captions: tuple[Caption, ...] | None = None
    # From an annotation. They take the place of its captions, where a format has subtasks.
    subtasks: tuple[Caption, ...] = ()
    # For a camera's name, the camera whose pictures it gets.
    cameras: dict[str, str] = field(default_factory=dict)
    # For a camera's name, how far its picture runs behind the signals. The piece is cut to what
    # all streams still cover once that is taken out.
    lags_s: dict[str, float] = field(default_factory=dict)
    # The recording plays this many times too fast, and is written at its true pace.
    speed: float = 1
    # Added to the episode's metadata, such as its verdict.
    metadata: dict[str, str] = field(default_factory=dict)

    @property
    def is_retimed(self) -> bool:
        """Whether any of its frames or rows is dropped, or gets another time."""
        return bool(self.span or self.lags_s or self.speed != 1)

    @property
    def new_camera_names(self) -> dict[str, str]:
        """For a swapped camera, the name that its pictures go under."""
        return {shown: name for name, shown in self.cameras.items()}


@dataclass(frozen=True)
class Written:
    """Where a piece went."""

    name: str
    # Its `episode_index`, in a LeRobot dataset, or its number among the demos of an HDF5 file.
    index: int | None
    frames: int
    # What its source holds and the copy does not.
    left_out: tuple[str, ...] = ()
