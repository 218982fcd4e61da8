"""How an episode's cameras are mounted, in words for a model."""

import json

from episodes.formats import Episode
from judgments.view import SeenCamera, View

MOUNTS = {
    "fixed": "is fixed in the scene: if its whole picture moves, the camera was moved",
    "head": "is on the head, so its whole picture moves when the head does",
    "wrist": "is on {wrist} and moves with it: the gripper seems still while the scene moves",
    None: "has no declared mount: tell from the pictures whether it moves",
}


def is_egocentric(source: Episode, view: View) -> bool:
    return any(camera.mount == "head" for camera in view.cameras) and not has_robot_log(source)


def has_robot_log(source: Episode) -> bool:
    return any(column.role in ("state", "action") for log in source.logs for column in log.columns)


def describe(source: Episode, view: View, *, egocentric: bool) -> str:
    sentences = ["Above each frame is its time in seconds, then its view's number and name."]
    if len(view.cameras) > 1:
        sentences.append(
            f"Each moment has {len(view.cameras)} views, in order from left to right, then down."
        )
    if egocentric:
        sentences.append("This is egocentric video, from a camera that a person wears.")
    for number, camera in enumerate(view.cameras, start=1):
        worn = egocentric and len(view.cameras) == 1 and camera.mount is None
        mount = "is worn, so it moves with its wearer" if worn else _mount(camera)
        sentences.append(f"View [{number}], {json.dumps(camera.name)}, {mount}.")
        if source.cameras[camera.number].is_depth:
            sentences.append("It shows depth, not colour, and its shades are relative.")
    sentences.append('A grey view marked "no frame" has no picture at that time.')
    return " ".join(sentences)


def _mount(camera: SeenCamera) -> str:
    wrist = f"the {camera.side} wrist" if camera.side else "a wrist"
    return MOUNTS[camera.mount].format(wrist=wrist)
