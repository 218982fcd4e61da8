"""Cameras' names from their files' names, without what would tell a judge of the episode."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from episodes.formats.roles.names import is_outcome, mount_of, words_of

CAMERA_WORDS = {
    *("cam", "camera", "view", "rgb", "color", "colour", "depth"),
    *("left", "right", "top", "front", "side", "back", "rear", "high", "low"),
}
SEPARATOR = "[_. -]+"


def name_in_folder(path: str, *, is_video: bool) -> str:
    """Without a leading folder name, so that it recurs from folder to folder."""
    file = PurePosixPath(path)
    name = file.stem if is_video else file.name
    return _spelt(re.sub(rf"^{re.escape(file.parent.name)}{SEPARATOR}(?=.)", "", name))


def names_a_camera(name: str) -> bool:
    is_number = re.fullmatch(r"camera_\d+", name)
    return not is_number and bool(words_of(name) & CAMERA_WORDS or mount_of(name))


def for_judges(names: Iterable[str]) -> dict[str, str]:
    """What to call each of one episode's cameras.

    Words with which they all begin or end describe the episode, unless they are words for cameras.
    """
    split = {name: re.split(SEPARATOR, name) for name in sorted(names)}
    first = _shared(list(split.values()))
    last = _shared([words[first:][::-1] for words in split.values()])
    shown = {}
    for name, words in split.items():
        kept = [
            word
            for at, word in enumerate(words)
            if (first <= at < len(words) - last or names_a_camera(word)) and not is_outcome(word)
        ]
        shown[name] = name if kept == words else _spelt("_".join(kept))
    if all(shown.values()) and len(set(shown.values())) == len(shown):
        return shown
    return {name: f"camera_{number}" for number, name in enumerate(shown)}


def _shared(names: Sequence[Sequence[str]]) -> int:
    """How many words all of several names begin with."""
    alike = [len(set(words)) == 1 for words in zip(*names, strict=False)]
    return [*alike, False].index(False) if len(names) > 1 else 0


def _spelt(name: str) -> str:
    # A take's one camera is plain `camera`, by which a project's reading of it is known.
    name = "main_camera" if name == "camera" else name
    return f"camera_{name}" if name.isdecimal() else name
