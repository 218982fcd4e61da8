"""Folders of numbered pictures, each read as a video would be."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

import numpy as np

from episodes.formats.clocks import CALENDAR_S, per_second
from episodes.formats.episode import Camera, Defect
from episodes.formats.errors import NotRead, Unreadable, reading
from episodes.formats.parquet import Floats
from episodes.formats.pictures import MOST_PIXELS, Still, decoded
from episodes.formats.sources import Numbered
from inputs.locations import Location, size_of

PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
# The last number in a name. A date in seconds may have a fraction.
NAME = re.compile(r"(.*?)(\d{10}\.\d{1,9}|\d{1,20})(\D*)")
FEWEST = 5
ASSUMED_FPS = 30
# Numbers that step less evenly than this are readings of some clock, and no count.
EVEN_SHARE = 0.75
# Four channels of 16 bits, uncompressed.
MOST_BYTES = 8 * MOST_PIXELS


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURES)


def find_sequences(folder: str, names: Iterable[str]) -> dict[str, Numbered]:
    """Each series of pictures in a folder, by what their names have in common."""
    series = defaultdict(list)
    for name in filter(is_picture, names):
        if match := NAME.fullmatch(name):
            series[match[1], match[3]].append(match[2])
    found: dict[str, Numbered] = {}
    for (prefix, suffix), numbers in sorted(series.items()):
        if len(numbers) >= FEWEST:
            words = (prefix, PurePosixPath(f"_{suffix}").stem)
            name = "_".join(filter(None, (word.strip("_-. ") for word in words))) or "camera"
            found[f"{prefix}{suffix}" if name in found else name] = Numbered(
                folder=folder,
                prefix=prefix,
                suffix=suffix,
                numbers=sorted(numbers, key=lambda number: (float(number), number)),
                fps=ASSUMED_FPS,
            )
    return found


def is_dated(source: Numbered) -> bool:
    """Whether its numbers are the times at which the pictures were taken."""
    first = np.array([float(source.numbers[0])])
    return bool(CALENDAR_S[0] <= first[0] / per_second(first, "") < CALENDAR_S[1])


def times_s(source: Numbered) -> Floats:
    """A picture that is lost leaves a hole, and does not bring the later ones forward."""
    ticks = np.array(list(map(float, source.numbers)))
    if is_dated(source):
        return np.asarray((ticks - ticks[0]) / per_second(ticks, ""))
    steps = np.sort(np.diff(ticks))
    step = max(steps[(len(steps) - 1) // 2], 1) if len(steps) else 1
    return np.asarray((ticks - ticks[0]) / step / source.fps)


def holes(cameras: Iterable[Camera]) -> Iterator[Defect]:
    """For each camera whose numbers count on evenly, but for some that are skipped."""
    for camera in cameras:
        if isinstance(source := camera.source, Numbered) and not is_dated(source):
            steps = np.round(np.diff(times_s(source)) * source.fps, 3)
            if np.mean(steps == 1) >= EVEN_SHARE and (lost := int(np.sum(steps[steps >= 2] - 1))):
                yield Defect(
                    check="timestamp_gap",
                    stream=camera.name,
                    message=f"The numbers of its pictures skip {lost:,}.",
                    expected="A picture for every number from the first to the last.",
                    remedy="Copy the folder again, or see why the recorder drops frames.",
                    file=source.folder,
                )


def read_stills(root: Location, source: Numbered) -> Iterator[Still]:
    for time_s, part in zip(times_s(source).tolist(), source.parts(), strict=True):
        path, data = root / part.path, None
        try:
            with reading(path, kind="a picture"):
                if size_of(path) > MOST_BYTES:
                    raise NotRead("One of its pictures is larger than can be read.")
                data = path.read_bytes()
        except Unreadable:
            pass
        yield decoded(time_s, data)
