"""Episodes of numbered frames, and the view that a judge would get of them."""

from episodes.formats.episode import Camera, Column, Episode, Log
from episodes.formats.sources import Nowhere, Video
from evaluators.evidence.footage import Footage, Stretch
from judgments.view import SeenCamera, SeenCaption, SeenEvent, View
from tests.evidence.reading import numbers_in
from tests.footage import scene, write_video

ROBOT = Log(source=Nowhere(why="Never read."), columns=[Column(name="state", role="state")])
WHOLE = Stretch(0, 3600)


def camera(folder, name="top", frames=None, *, video=None, **declared):
    path = folder / f"secret-{len(list(folder.glob('*.mp4')))}.mp4"
    write_video(path, scene() if frames is None else frames, **(video or {}))
    return Camera(name=name, source=Video(path=path.name), **declared)


def episode(folder, *cameras, robot=True, fps=None):
    return Episode(root=folder, name="secret", cameras=cameras, logs=[ROBOT] * robot, fps=fps)


def view(source, duration_s=3.0, *, events=(), captions=()):
    return View(
        instruction="",
        fields={},
        duration_s=duration_s,
        cameras=[
            SeenCamera(number=number, name=one.name, mount=one.mount, side=one.side)
            for number, one in enumerate(source.cameras)
        ],
        events=[SeenEvent(kind=kind, time_s=t, stream="state", side=None) for kind, t in events],
        captions=[SeenCaption(start_s=start, end_s=end, text="") for start, end in captions],
        findings=[],
        unknown=[],
        summary={},
    )


def footage(source, folder, duration_s=3.0, **seen):
    return Footage(source, view(source, duration_s, **seen), folder / "cache")


def shown(pictures, sizes=None):
    return {picture.times_s[0]: numbers_in(picture, sizes) for picture in pictures}
