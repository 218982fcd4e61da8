"""The numbers in a message, by part and channel. The part without a name is the main one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from episodes.formats.recording import MOST_CHANNELS
from episodes.formats.roles import role_of
from episodes.formats.topics.decoding import DEEPEST, Fields

Parts = dict[str, dict[str, float]]

JOINT_PARTS = {"position": "", "velocity": "velocity", "effort": "effort"}
FRAMING = {"header", "timestamp", "stamp", "time", "layout", "seq", "time_from_start"}
WRAPPERS = {"data", "pose", "twist", "wrench", "transform", "value", "values"}


def parts_of(fields: Fields) -> Parts:
    if (joints := joints_of(fields)) is not None:
        return joints
    # A home-made message may carry both what was measured and what was commanded.
    own = [key for key in fields if _is_list(fields[key]) and role_of(key) != "other"]
    parts = {key: dict(_leaves(fields[key], "")) for key in own}
    parts[""] = dict(_leaves({key: fields[key] for key in fields if key not in own}, ""))
    return {name: channels for name, channels in parts.items() if channels}


def joints_of(fields: Fields) -> Parts | None:
    """JointState, Foxglove's JointStates, or the goal of a JointTrajectory. None for any other."""
    names = fields.get("name", fields.get("joint_names"))
    if joints := _records(fields.get("joints")):
        names = [joint.get("name") for joint in joints]
        series = {key: [joint.get(key) for joint in joints] for key in JOINT_PARTS}
    elif _is_list(names) and (points := _records(fields.get("points"))):
        series = {"position": points[-1].get("positions", [])}
    elif _is_list(names) and _is_list(fields.get("position")):
        series = {key: fields[key] for key in JOINT_PARTS if _is_list(fields.get(key))}
    else:
        return None
    parts: Parts = {}
    for key, values in series.items():
        for place, value in _leaves(values, ""):
            named = place.isdecimal() and int(place) < len(names or ())
            name = str(names[int(place)]) if names and named else place
            parts.setdefault(JOINT_PARTS[key], {})[name] = value
    return parts


def _is_list(node: Any) -> bool:
    return isinstance(node, list | np.ndarray)


def _records(node: Any) -> list[Fields]:
    return [each for each in node if isinstance(each, dict)] if isinstance(node, list) else []


def _leaves(node: Any, path: str, depth: int = DEEPEST) -> Iterator[tuple[str, float]]:
    if isinstance(node, float) or (isinstance(node, int) and abs(node) < 2**64):
        yield path or "0", float(node)
    elif depth and isinstance(node, dict):
        for key, inner in node.items():
            if key not in FRAMING and "covariance" not in key:
                yield from _leaves(inner, _join(path, "" if key in WRAPPERS else key), depth - 1)
    elif depth and _is_list(node) and len(node) <= MOST_CHANNELS:
        for index, inner in enumerate(node.tolist() if isinstance(node, np.ndarray) else node):
            yield from _leaves(inner, _join(path, str(index)), depth - 1)


def _join(path: str, key: str) -> str:
    return f"{path}.{key}" if path and key else path or key
