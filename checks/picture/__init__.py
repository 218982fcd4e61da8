"""Measures a camera, looking at every frame once."""

from checks.measurements import Failure, Footage
from checks.picture.meter import Meter
from episodes.formats.episode import Camera, Episode, Video
from episodes.formats.errors import NotRead, Unreadable
from episodes.formats.frames import read_frames


def measure_camera(episode: Episode, camera: Camera) -> Footage:
    footage = _measure(episode, camera)
    # Damage shows on every reading. What another thread's use of memory caused does not.
    is_damage = footage.failure and not (footage.failure.missing or footage.failure.not_read)
    return _measure(episode, camera) if is_damage else footage


def _measure(episode: Episode, camera: Camera) -> Footage:
    part = camera.source.part()
    meter, failure = Meter(), None
    try:
        for frame in read_frames(episode, camera):
            meter.add(frame)
    except (Unreadable, NotRead) as error:
        failure = Failure.of(error)
    footage = Footage(
        name=camera.name,
        file=part.path if part else None,
        failure=failure,
        is_depth=camera.is_depth,
        mount=camera.mount,
        side=camera.side,
        intrinsics=camera.intrinsics,
        declared_codec=camera.declared_codec,
    )
    window = camera.source.window if isinstance(camera.source, Video) else None
    return footage.model_copy(update=meter.readings(window))
