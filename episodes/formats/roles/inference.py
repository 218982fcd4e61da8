"""Fill in what a reader left open, and say the result in words."""

from episodes.formats.episode import Camera, Column, Episode
from episodes.formats.roles.channels import ALL, channel_roles
from episodes.formats.roles.names import mount_of, side_of

IN_WORDS = {
    "pose": "camera pose",
    "mask_area": "mask area",
    "ik_failure": "IK failures",
    "other": "not checked",
}
NAMED_CHANNELS = 4
LENSES = ("image_left", "image_right")


def infer(episode: Episode) -> Episode:
    logs = [
        log.model_copy(update={"columns": list(map(_column, log.columns))}) for log in episode.logs
    ]
    wrists = sum((camera.mount or mount_of(camera.name)) == "wrist" for camera in episode.cameras)
    cameras = [_camera(camera, wrists) for camera in episode.cameras]
    return episode.model_copy(update={"cameras": cameras, "logs": logs})


def _camera(camera: Camera, wrists: int) -> Camera:
    mount = camera.mount or mount_of(camera.name)
    # The `left` of any other camera is a lens of a stereo pair, or a place in the room.
    names_arm = mount == "wrist" and (wrists > 1 or not camera.name.endswith(LENSES))
    side = camera.side or (side_of(camera.name) if names_arm else None)
    return camera.model_copy(update={"mount": mount, "side": side})


def _column(column: Column) -> Column:
    side = column.side or side_of(column.name)
    if side is None and len(sides := set(map(side_of, column.channels))) == 1:
        side = sides.pop()
    return column if side == column.side else column.model_copy(update={"side": side})


def describe(episode: Episode) -> dict[str, str]:
    """Each stream's role, as in `left wrist camera` or `state (gripper: jaw)`."""
    cameras = {
        camera.name: _phrase(camera.side, camera.mount, camera.is_depth and "depth", "camera")
        for camera in episode.cameras
    }
    return cameras | {c.name: _signal(c) for log in episode.logs for c in log.columns}


def _signal(column: Column) -> str:
    names = column.channels or [name for name in column.channel_roles if name != ALL]
    roles = channel_roles(column, names or [""])
    kind = column.track.kind if column.role == "track" and column.track else None
    role = IN_WORDS.get(column.role, column.role)
    whole = column.channels or not names
    if whole and set(roles) == {"gripper"}:
        return _phrase(column.side, "gripper", role)
    apart: dict[str, list[str]] = {}
    for name, own in zip(names, roles, strict=False):
        if own != column.role:
            apart.setdefault(IN_WORDS.get(own, own), []).append(name)
    details = "; ".join(f"{own}: {_some(channels)}" for own, channels in apart.items())
    side = None if column.role == "other" else column.side
    return _phrase(side, kind, role, details and f"({details})")


def _some(names: list[str]) -> str:
    more = len(names) - NAMED_CHANNELS
    return ", ".join(names[:NAMED_CHANNELS]) + (f" and {more} more" if more > 0 else "")


def _phrase(*words: str | bool | None) -> str:
    return " ".join(word for word in words if word and isinstance(word, str))
