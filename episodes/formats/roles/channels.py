"""What each channel of a signal is for. Some files name their channels only once they are read."""

from collections.abc import Sequence

from episodes.formats.episode import ChannelRole, Column
from episodes.formats.roles.names import is_gripper, is_ik_status, is_placement

ALL = "*"
MOST_GRIPPER_CHANNELS = 2


def channel_roles(column: Column, names: Sequence[str]) -> list[ChannelRole]:
    said = {channel.lower(): role for channel, role in column.channel_roles.items()}
    return [
        said.get(name.lower()) or said.get(str(index)) or said.get(ALL) or role
        for index, (name, role) in enumerate(zip(names, _inferred(column, names), strict=True))
    ]


def _inferred(column: Column, names: Sequence[str]) -> list[ChannelRole]:
    if column.role not in ("state", "action"):
        return [column.role] * len(names)
    grippers = _grippers(column.name, names) if column.grippers is None else column.grippers
    return [
        "ik_failure" if is_ik_status(name) else "gripper" if index in grippers else column.role
        for index, name in enumerate(names)
    ]


def _grippers(stream: str, names: Sequence[str]) -> list[int]:
    named = [index for index, name in enumerate(names) if is_gripper(name)]
    if named or not is_gripper(stream) or any(map(is_placement, names)):
        return named
    # A wide `gripper` or `hand` with nameless channels is as often a pose as it is fingers.
    jointed = any(word in stream.lower() for word in ("joint", "qpos", "finger"))
    return list(range(len(names))) if jointed or len(names) <= MOST_GRIPPER_CHANNELS else []
