"""One small picture of an episode, cached beside its clips."""

from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock
from PIL.Image import Image

from episodes import formats
from episodes.cache import folder_of, note_use, writing_for
from episodes.digests import ensure_not_erased, ensure_unchanged
from episodes.formats.episode import Camera
from episodes.formats.frames import read_frames
from episodes.formats.sources import Video
from episodes.models import Episode

LARGEST = (320, 320)


def thumbnail(episode: Episode) -> Path:
    """Raises `Unreadable` if no camera gives a picture, and `SourceChanged` as a clip does."""
    ensure_not_erased(episode)
    path = folder_of(episode) / "thumbnail.jpg"
    note_use(episode)
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing_for([episode]), FileLock(path.with_suffix(".lock")):
        if not path.exists():
            picture, draft = _picture(episode.source), path.with_suffix(".new")
            ensure_unchanged(episode)
            picture.thumbnail(LARGEST)
            picture.save(draft, "JPEG", quality=80)
            draft.rename(path)
    return path


def _picture(source: formats.Episode) -> Image:
    for camera in sorted(source.cameras, key=lambda one: (one.is_depth, one.mount == "wrist")):
        for part in (*_second_half(camera), camera):
            with suppress(formats.Unreadable), closing(read_frames(source, part)) as frames:
                for frame in frames:
                    picture: Image = frame.picture.to_image()  # type: ignore[no-untyped-call]
                    return picture.rotate(frame.picture.rotation, expand=True)
    raise formats.Unreadable("No camera of this episode plays.")


def _second_half(camera: Camera) -> list[Camera]:
    """Episodes begin alike, so the middle tells more. Only a window can be sought cheaply."""
    if not (isinstance(video := camera.source, Video) and (window := video.window)):
        return []
    half = window.model_copy(update={"start_s": (window.start_s + window.end_s) / 2})
    return [camera.model_copy(update={"source": video.model_copy(update={"window": half})})]
