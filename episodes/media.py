"""The cache of playable clips, one for each camera of an episode."""

import json
from contextlib import suppress
from dataclasses import dataclass

from filelock import FileLock
from PIL.Image import Image

from episodes.cache import folder_of, note_use, relative_folder, writing_for
from episodes.digests import SourceChanged, ensure_not_erased, ensure_unchanged
from episodes.formats import NotRead, Unreadable
from episodes.formats.clips import read_picture, write_clip
from episodes.models import Episode
from episodes.store import store
from inputs.locations import Location, move


@dataclass(frozen=True)
class Clip:
    path: Location
    times: list[float]

    def picture(self, frame: int) -> Image:
        # A camera that starts late shows its first frame from the clip's start.
        return read_picture(self.path, self.times[frame] if frame else 0)


def clip(episode: Episode, camera: int) -> Clip:
    ensure_not_erased(episode)
    note_use(episode)
    folder = store() / relative_folder(episode)
    video, times = folder / f"{camera}.mp4", folder / f"{camera}.json"
    # The times appear last and whole, so they mark a finished clip.
    with suppress(FileNotFoundError):
        return Clip(video, json.loads(times.read_bytes()))
    near = folder_of(episode)
    near.mkdir(parents=True, exist_ok=True)
    with writing_for([episode]), FileLock(near / f"{camera}.lock"):
        if not times.is_file():
            source, mp4, clock = episode.source, near / f"{camera}.new.mp4", near / f"{camera}.new"
            try:
                clock.write_text(json.dumps(write_clip(source, source.cameras[camera], mp4)))
                ensure_unchanged(episode)
                # Another machine may have finished first, and a browser may be playing its clip.
                if not times.is_file():
                    move(mp4, video)
                    move(clock, times)
            finally:
                mp4.unlink(missing_ok=True)
                clock.unlink(missing_ok=True)
    return Clip(video, json.loads(times.read_bytes()))


def prepare(episode: Episode) -> None:
    """Make an episode's clips before a judge asks for them."""
    for camera in range(len(episode.source.cameras)):
        with suppress(NotRead, Unreadable, SourceChanged):
            clip(episode, camera)
