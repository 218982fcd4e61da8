"""Did a camera that should stay put shift, and stay shifted?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import NotAssessed, Outcome
from checks.measurements import Footage, Measurements
from checks.rules.cameras import MOVING, freezes, robot_speed
from checks.rules.pictures.light import relit
from checks.rules.pictures.moves import slips
from checks.rules.pictures.run_on import resets
from checks.rules.pictures.viewpoint import sways
from checks.rules.views import Fault, views
from checks.series import Span

SLIP = Fault(
    "camera_slip",
    expected="The same point of view from start to end.",
    remedy="Tighten the mount and calibrate again. Split the episode there, or drop it.",
)


def camera_slip(episode: Measurements) -> Iterator[Outcome]:
    yield from SLIP.unseen(episode)
    for camera in views(episode):
        found = slips(camera)
        if found is None or (found and _carried(episode, camera, [span for span, _ in found])):
            why = f"The camera {camera.name} moves, so a slip cannot be told from its own motion."
            yield NotAssessed(check="camera_slip", why=why, applies=False)
            continue
        for span, distance in found:
            if _explained(episode, camera, span):
                continue
            if distance is not None:
                message = f"The whole picture shifts by {distance:.1%} of its width, and stays."
                # Whoever wears a camera turns to look at things, and may well keep looking.
                yield SLIP.found(
                    camera, span, "note" if sways(camera) else "flag", message, distance
                )
            elif span[1] - span[0] > 2 or not relit(camera, span[0] + 1):
                message = "The camera turns to another view, and stays."
                yield SLIP.found(camera, span, "flag", message, 1)


def _carried(episode: Measurements, camera: Footage, spans: list[Span]) -> bool:
    """Whether the robot moves chiefly when the view does, as it would if it held the camera."""
    speed = robot_speed(episode, camera)
    if speed is None:
        return False
    travel = np.where(speed >= MOVING, speed, 0)
    return bool(sum(travel[slice(*span)].sum() for span in spans) > travel.sum() / 2)


def _explained(episode: Measurements, camera: Footage, span: Span) -> bool:
    """A cut to the next attempt, or the end of a freeze, changes the whole view too."""
    cuts = [cut for cut, _ in resets(episode, camera)]
    thaws = [stop for (_, stop), _ in freezes(episode, camera)]
    return any(span[0] <= frame <= span[1] for frame in cuts + thaws)
