"""A person's word on what a stream is for, from the command line or a rubric."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from episodes.formats.episode import (
    TIED_ROLES,
    Camera,
    ChannelRole,
    Column,
    Episode,
    Mount,
    Side,
    Track,
)
from episodes.formats.roles.channels import ALL
from inputs.errors import BadInput, suggestion


@dataclass(frozen=True)
class Meaning:
    mount: Mount | None = None
    role: ChannelRole | None = None
    side: Side | None = None


def _vocabulary() -> dict[str, Meaning]:
    words = {role.replace("_", "-"): Meaning(role=role) for role in get_args(ChannelRole)}
    words |= {mount: Meaning(mount=mount) for mount in get_args(Mount)}
    for word in ("wrist", "state", "action", "gripper", "track"):
        for side in get_args(Side):
            words[f"{side}-{word}"] = Meaning(words[word].mount, words[word].role, side)
    return words


WORDS = _vocabulary()


def meaning_of(word: str) -> Meaning | None:
    return WORDS.get(re.sub(r"[\s_]+", "-", word.strip().lower()))


def override(episodes: Sequence[Episode], roles: Mapping[str, str]) -> list[Episode]:
    """Give each `stream` or `stream:channel` its role, in every episode that has it."""
    if not roles:
        return list(episodes)
    streams = _Streams(episodes)
    said: defaultdict[str, dict[str, Meaning]] = defaultdict(dict)
    for target, word in roles.items():
        stream, channel = streams.find(target)
        said[stream][channel] = streams.fitting(stream, channel, word)
    return [_episode(episode, said) for episode in episodes]


class _Streams:
    def __init__(self, episodes: Sequence[Episode]) -> None:
        self.cameras = {camera.name for episode in episodes for camera in episode.cameras}
        self.channels: dict[str, set[str]] = {}
        self.nameless: set[str] = set()
        for column in (c for episode in episodes for log in episode.logs for c in log.columns):
            known = self.channels.setdefault(column.name, set())
            known.update(column.channels, map(str, range(len(column.channels))))
            if not column.channels:
                self.nameless.add(column.name)

    def find(self, target: str) -> tuple[str, str]:
        names = sorted({*self.cameras, *self.channels})
        if target in names:
            return target, ALL
        # Names of streams and of channels may hold colons themselves.
        owners = [name for name in names if target.startswith(f"{name}:")]
        if not owners:
            stream = target.partition(":")[0]
            endings = [name for name in names if name.lower().endswith(stream.lower())]
            hint = suggestion(stream, names) or "".join(suggestion(e, [e]) for e in endings[:1])
            hint = hint or f" The streams are {', '.join(names[:20])}."
            raise BadInput(f"No episode has a stream named {stream!r}.{hint}")
        stream = max(owners, key=len)
        channel = target[len(stream) + 1 :]
        if stream not in self.channels:
            raise BadInput(f"{stream!r} is a camera, and has no channel {channel!r}.")
        known = self.channels[stream]
        if stream not in self.nameless and channel.lower() not in map(str.lower, known):
            hint = suggestion(channel, sorted(known))
            raise BadInput(f"{stream!r} has no channel {channel!r}.{hint}")
        return stream, channel

    def fitting(self, stream: str, channel: str, word: str) -> Meaning:
        kind, fits = "a signal", {w: m for w, m in WORDS.items() if m.role and w not in TIED_ROLES}
        if channel != ALL:
            kind, fits = "a channel", {w: m for w, m in fits.items() if not m.side and w != "track"}
        elif stream in self.cameras:
            kind, fits = "a camera", {w: m for w, m in WORDS.items() if m.mount}
        meaning = meaning_of(word)
        if meaning and meaning.role in TIED_ROLES:
            raise BadInput(f"{stream}: only a manifest can say what a {meaning.role} is of.")
        if meaning is None or meaning not in fits.values():
            hint = suggestion(word, fits) or f" Choose from {', '.join(fits)}."
            raise BadInput(f"{stream}: {word!r} is not a role for {kind}.{hint}")
        return meaning


def _episode(episode: Episode, said: Mapping[str, dict[str, Meaning]]) -> Episode:
    cameras = [_camera(camera, said[camera.name]) for camera in episode.cameras]
    logs = [
        log.model_copy(update={"columns": [with_roles(c, said[c.name]) for c in log.columns]})
        for log in episode.logs
    ]
    return episode.model_copy(update={"cameras": cameras, "logs": logs})


def _camera(camera: Camera, said: Mapping[str, Meaning]) -> Camera:
    if not (meaning := said.get(ALL)):
        return camera
    side = (meaning.side or camera.side) if meaning.mount == "wrist" else None
    return camera.model_copy(update={"mount": meaning.mount, "side": side})


def with_roles(column: Column, said: Mapping[str, Meaning]) -> Column:
    role, side, track = column.role, column.side, column.track
    channels = dict(column.channel_roles)
    if (whole := said.get(ALL)) and whole.role:
        side = whole.side or side
        if whole.role == "gripper":
            role = "action" if role == "action" else "state"
            channels[ALL] = "gripper"
        else:
            role = whole.role
            channels.pop(ALL, None)
        track = (track or Track()) if role == "track" else None
    channels |= {name: m.role for name, m in said.items() if name != ALL and m.role}
    of = column.of if role in TIED_ROLES else None
    return column.model_copy(
        update={"role": role, "side": side, "track": track, "of": of, "channel_roles": channels}
    )
