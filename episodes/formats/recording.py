"""What reading a log gives, whichever format it came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from episodes.formats.episode import Column, Role, Side, Track
from episodes.formats.moments import Moments
from episodes.formats.parquet import Floats
from episodes.formats.roles import channel_roles, is_outcome, side_of
from episodes.formats.roles.names import is_ik_success

# Anything wider is a depth map or a point cloud, and no signal.
MOST_CHANNELS = 1024


@dataclass(frozen=True)
class Signal:
    times: Floats
    """Seconds from the episode's first frame: when the picture that goes with each row plays."""
    values: Floats
    """A row a sample and a column a channel, as recorded, so NaN and infinity may occur."""
    names: list[str]
    role: Role
    grippers: list[int] | None = None
    """Positions in `names`; None if neither a name nor an override says."""
    side: Side | None = None
    track: Track | None = None
    of: str | None = None


@dataclass(frozen=True)
class Recording:
    """A log's signals, and its own account of when, and for which episode, each row was taken."""

    times: Floats
    signals: dict[str, Signal]
    stamps: Floats | None
    frame_index: Floats | None = None
    foreign_rows: int = 0
    columns: dict[str, Floats] = field(default_factory=dict)
    """Whole and as stored, where the dataset's metadata speaks of them."""

    def moments(self) -> dict[str, Moments]:
        return {name: Moments.of(values) for name, values in self.columns.items()}


def signals_of(
    column: Column, times: Floats, values: Floats, found: Sequence[str] = ()
) -> Iterator[tuple[str, Signal]]:
    """The column's signal, and one for each channel that has another role. Outcomes are dropped.

    `found` holds the names that the file itself gives the channels.
    """
    numbers = [str(index) for index in range(values.shape[1])]
    names = next(list(n) for n in (column.channels, found, numbers) if len(n) == len(numbers))
    own: list[int] = []
    apart: list[tuple[str, Signal]] = []
    roles = channel_roles(column, names)
    for index, (name, role) in enumerate(zip(names, roles, strict=True)):
        if role == "ik_failure" and (is_ik_success(name) or is_ik_success(column.name)):
            values = values.copy()
            values[:, index] = 1 - values[:, index]
        if is_outcome(name) and role != "ik_failure":
            continue
        if role == "gripper" or role == column.role:
            own.append(index)
        else:
            signal = Signal(times, values[:, [index]], [name], role, None, side_of(name))
            apart.append((f"{column.name}:{name}", signal))
    grippers = [place for place, index in enumerate(own) if roles[index] == "gripper"]
    known = grippers or column.channel_roles or column.grippers is not None
    yield (
        column.name,
        Signal(
            times=times,
            values=values[:, own],
            names=[names[index] for index in own],
            role=column.role,
            grippers=grippers if known else None,
            side=column.side,
            track=column.track,
            of=column.of,
        ),
    )
    yield from apart
