"""The cache of playable clips, one for each camera of an episode."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from filelock import FileLock
from PIL.Image import Image

from episodes.digests import SourceChanged, ensure_unchanged
from episodes.formats import Unreadable
from episodes.formats.clips import read_picture, write_clip
from episodes.models import Episode


@dataclass(frozen=True)
class Clip:
    path: Path
    times: list[float]

    def picture(self, frame: int) -> Image:
        # A camera that starts late shows its first frame from the clip's start.
        return read_picture(self.path, self.times[frame] if frame else 0)


def folder_of(episode: Episode) -> Path:
    return settings.KEEPSET_HOME / "media" / episode.digest[:2] / episode.digest


def clip(episode: Episode, camera: int) -> Clip:
    folder = folder_of(episode)
    folder.mkdir(parents=True, exist_ok=True)
    video, times = folder / f"{camera}.mp4", folder / f"{camera}.json"
    with FileLock(folder / f"{camera}.lock"):
        # The times appear last and whole, so they mark a finished clip.
        if not times.exists():
            source = episode.source
            draft = times.with_suffix(".new")
            draft.write_text(json.dumps(write_clip(source, source.cameras[camera], video)))
            ensure_unchanged(episode)
            draft.rename(times)
    return Clip(video, json.loads(times.read_text()))


def prepare(episode: Episode) -> None:
    """Make an episode's clips before a judge asks for them."""
    for camera in range(len(episode.source.cameras)):
        with suppress(Unreadable, SourceChanged):
            clip(episode, camera)
