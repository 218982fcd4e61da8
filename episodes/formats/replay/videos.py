"""The videos that Diffusion Policy records beside a buffer, as `videos/EPISODE/CAMERA.mp4`."""

import re

from episodes.formats.episode import Camera, Episode
from episodes.formats.places import OUTSIDE, Place
from episodes.formats.sources import Video
from episodes.formats.stores import VIDEOS

CAMERA = re.compile(r"(\d{1,9})\.mp4")


def with_videos(place: Place, episodes: list[Episode]) -> list[Episode]:
    """Each episode has every camera that any has, so that a lost video is a finding."""
    folders = (place.folder / VIDEOS / str(index) for index in range(len(episodes)))
    names = {file.name for folder in folders if folder.is_dir() for file in folder.iterdir()}
    numbers = sorted((match[1] for name in names if (match := CAMERA.fullmatch(name))), key=int)
    return [_joined(place, episode, index, numbers) for index, episode in enumerate(episodes)]


def _joined(place: Place, episode: Episode, index: int, numbers: list[str]) -> Episode:
    cameras = list(episode.cameras)
    for number in numbers:
        path, name = place.relative(f"{VIDEOS}/{index}/{number}.mp4"), f"camera_{number}"
        if all(camera.name != name for camera in cameras):
            source = Video(path=path) if place.holds(path) else OUTSIDE
            cameras.append(Camera(name=name, source=source))
    # The videos start with the first row, but run at a rate of their own.
    return episode.model_copy(update={"cameras": cameras, "fps": None, "length": None})
